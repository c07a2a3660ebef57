table: "4.6"
title: Gaps of naive Bayes on PIMA under the three amputation strategies
defaults: {study: missing_values, protocol: thesis}
runs:
  - dataset: pima
    classifier: nb
    strategy: [one_feature, top_feature, any_feature]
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
  strategy=1: {task: {strategy: one_feature}}
  strategy=2: {task: {strategy: top_feature}}
  strategy=3: {task: {strategy: any_feature}}
  k-NN & strategy=3:
    cause: >-
      Many rows have several equally near donors, and the choice among them differs from the
      author's.
printed: |
  dataset,setting,method,classifier,accuracy gap,selection rate gap,false positive rate gap
  PIMA,,Baseline,NB,7.72 (10.27),-21.09 (11.25),-15.96 (13.31)
  PIMA,strategy=1,Drop,NB,6.88 (11.29),-21.73 (13.26),-16.21 (12.58)
  PIMA,strategy=1,Mean,NB,7.45 (11.50),-21.71 (11.87),-16.40 (13.91)
  PIMA,strategy=1,MICE,NB,7.45 (11.50),-21.71 (11.87),-16.40 (13.91)
  PIMA,strategy=1,k-NN,NB,7.18 (11.15),-21.02 (10.15),-15.42 (13.21)
  PIMA,strategy=1,Softimpute,NB,7.94 (11.70),-21.91 (12.39),-17.53 (16.15)
  PIMA,strategy=2,Drop,NB,8.85 (10.41),-21.75 (12.19),-18.00 (15.53)
  PIMA,strategy=2,Mean,NB,8.16 (11.01),-22.12 (13.33),-18.51 (15.77)
  PIMA,strategy=2,MICE,NB,7.64 (10.44),-21.60 (12.69),-16.93 (13.12)
  PIMA,strategy=2,k-NN,NB,8.50 (12.51),-20.92 (12.95),-17.00 (17.28)
  PIMA,strategy=2,Softimpute,NB,9.90 (11.08),-22.80 (13.19),-20.74 (15.74)
  PIMA,strategy=3,Drop,NB,9.17 (10.09),-22.62 (13.23),-19.16 (17.23)
  PIMA,strategy=3,Mean,NB,8.76 (11.00),-22.26 (12.61),-18.86 (15.45)
  PIMA,strategy=3,MICE,NB,8.76 (11.02),-22.41 (12.75),-18.96 (15.74)
  PIMA,strategy=3,k-NN,NB,8.31 (10.60),-18.94 (11.63),-13.93 (13.09)
  PIMA,strategy=3,Softimpute,NB,9.58 (8.09),-20.79 (12.95),-18.34 (15.53)
