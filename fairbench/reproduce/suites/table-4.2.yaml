table: "4.2"
title: Gaps of naive Bayes on correlated features, with complete test rows
defaults: {study: missing_values, protocol: thesis}
runs:
  - {dataset: synthetic_correlated, delta_s: [0, -3]}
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
  group shift=0: {task: {delta_s: 0}}
  group shift=-3: {task: {delta_s: -3}}
printed: |
  dataset,setting,method,classifier,accuracy gap,selection rate gap,false positive rate gap
  synthetic,group shift=0,Baseline,NB,0.36 (0.02),-0.44 (0.04),-0.80 (0.04)
  synthetic,group shift=0,Drop,NB,0.36 (0.03),-0.44 (0.05),-0.79 (0.07)
  synthetic,group shift=0,Mean,NB,0.15 (0.01),-0.27 (0.03),-0.42 (0.02)
  synthetic,group shift=0,MICE,NB,0.25 (0.06),-0.37 (0.03),-0.61 (0.06)
  synthetic,group shift=0,k-NN,NB,0.15 (0.03),-0.32 (0.04),-0.46 (0.04)
  synthetic,group shift=0,Softimpute,NB,0.28 (0.03),-0.34 (0.02),-0.62 (0.03)
  synthetic,group shift=-3,Baseline,NB,0.10 (0.12),-8.06 (0.03),-8.16 (0.12)
  synthetic,group shift=-3,Drop,NB,1.17 (0.10),-8.08 (0.04),-9.26 (0.11)
  synthetic,group shift=-3,Mean,NB,0.70 (0.09),-8.76 (0.05),-9.46 (0.13)
  synthetic,group shift=-3,MICE,NB,0.06 (0.12),-8.12 (0.03),-8.18 (0.13)
  synthetic,group shift=-3,k-NN,NB,0.08 (0.14),-9.05 (0.07),-9.13 (0.15)
  synthetic,group shift=-3,Softimpute,NB,3.07 (0.06),-8.78 (0.09),-11.86 (0.13)
