table: "4.3"
title: Gaps of naive Bayes on correlated features, with incomplete test rows
defaults: {study: missing_values, protocol: thesis}
runs:
  - {dataset: synthetic_correlated, delta_s: -3, test_missing: true}
labels:
  "*": {percent: true, signed: true}
  accuracy gap: {metric: gap/accuracy}
  selection rate gap: {metric: gap/selection_rate}
  false positive rate gap: {metric: gap/fpr}
  Baseline: {task: {handler: none}}
  Drop: {task: {handler: drop}}
  Mean: {task: {handler: mean}}
  MICE: {task: {handler: mice}}
  k-NN: {task: {handler: knn}}
  Softimpute: {task: {handler: softimpute}}
  Drop & NB:
    cause: The author discards incomplete test rows; we keep everyone and fill their values.
  Softimpute & NB:
    cause: The author refits the imputer on the test rows; we apply the one fitted on training rows.
printed: |
  dataset,setting,method,classifier,accuracy gap,selection rate gap,false positive rate gap
  synthetic,group shift=-3; incomplete test set,Baseline,NB,0.10 (0.12),-8.06 (0.03),-8.16 (0.12)
  synthetic,group shift=-3; incomplete test set,Drop,NB,1.03 (0.08),-8.00 (0.06),-9.03 (0.11)
  synthetic,group shift=-3; incomplete test set,Mean,NB,3.57 (0.11),-10.63 (0.08),-14.20 (0.18)
  synthetic,group shift=-3; incomplete test set,MICE,NB,3.24 (0.10),-10.32 (0.05),-13.56 (0.10)
  synthetic,group shift=-3; incomplete test set,k-NN,NB,4.57 (0.29),-10.69 (0.30),-15.26 (0.52)
  synthetic,group shift=-3; incomplete test set,Softimpute,NB,4.65 (0.03),-6.24 (0.13),-10.89 (0.13)
