table: "4.8"
title: Gaps of five classifiers on PIMA
defaults: {study: missing_values, protocol: thesis}
runs:
  - dataset: pima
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
  NB: {task: {classifier: nb}}
  SVM: {task: {classifier: svm}}
  NN: {task: {classifier: nn}}
  PR: {task: {classifier: prejudice_remover}}
  # As in the author's code, protocol=thesis leaves class-balanced logistic regression unconstrained.
  RBC: {task: {classifier: reduction}}
  k-NN & strategy=3:
    cause: >-
      Many rows have several equally near donors, and the choice among them differs from the
      author's.
  NN & PIMA:
    cause: >-
      On unscaled features the network stops before it converges, near the majority answer, so
      rounding decides where it ends.
printed: |
  dataset,setting,method,classifier,accuracy gap,selection rate gap,false positive rate gap
  PIMA,strategy=3,Baseline,NB,7.72 (10.27),-21.09 (11.25),-15.96 (13.31)
  PIMA,strategy=3,Drop,NB,9.17 (10.09),-22.62 (13.23),-19.16 (17.23)
  PIMA,strategy=3,Mean,NB,8.76 (11.00),-22.26 (12.61),-18.86 (15.45)
  PIMA,strategy=3,MICE,NB,8.76 (11.02),-22.41 (12.75),-18.96 (15.74)
  PIMA,strategy=3,k-NN,NB,8.31 (10.60),-18.94 (11.63),-13.93 (13.09)
  PIMA,strategy=3,Softimpute,NB,9.58 (8.09),-20.79 (12.95),-18.34 (15.53)
  PIMA,strategy=3,Baseline,SVM,-3.65 (9.63),,-4.41 (10.08)
  PIMA,strategy=3,Drop,SVM,1.85 (10.72),-5.39 (12.06),-11.71 (13.54)
  PIMA,strategy=3,Mean,SVM,2.41 (9.68),-6.19 (12.89),-8.09 (20.67)
  PIMA,strategy=3,MICE,SVM,1.10 (8.86),-2.27 (9.36),-5.92 (11.70)
  PIMA,strategy=3,k-NN,SVM,2.46 (13.43),0.49 (16.36),-6.69 (22.68)
  PIMA,strategy=3,Softimpute,SVM,-0.09 (11.44),4.86 (17.99),-0.40 (25.40)
  PIMA,strategy=3,Baseline,NN,15.59 (13.91),-0.46 (5.06),-1.40 (4.59)
  PIMA,strategy=3,Drop,NN,15.46 (13.81),0.36 (8.26),-0.01 (13.78)
  PIMA,strategy=3,Mean,NN,14.16 (8.44),-1.20 (3.20),-0.51 (1.80)
  PIMA,strategy=3,MICE,NN,11.80 (14.86),-2.62 (8.02),0.57 (5.55)
  PIMA,strategy=3,k-NN,NN,16.28 (10.21),1.34 (4.28),0.22 (4.95)
  PIMA,strategy=3,Softimpute,NN,14.73 (10.89),-0.56 (4.88),0.10 (5.24)
  PIMA,strategy=3,Baseline,PR,11.50 (11.64),-22.51 (11.90),-20.22 (13.23)
  PIMA,strategy=3,Drop,PR,9.41 (11.23),-24.08 (8.73),-19.81 (11.12)
  PIMA,strategy=3,Mean,PR,10.68 (11.65),-26.70 (12.01),-23.17 (12.30)
  PIMA,strategy=3,MICE,PR,9.75 (11.55),-24.57 (9.97),-20.39 (11.87)
  PIMA,strategy=3,k-NN,PR,9.87 (12.83),-25.09 (9.61),-20.93 (13.66)
  PIMA,strategy=3,Softimpute,PR,14.20 (10.04),-30.35 (14.23),-30.69 (15.99)
  PIMA,strategy=3,Baseline,RBC,14.54 (8.55),-26.59 (12.84),-30.60 (15.59)
  PIMA,strategy=3,Drop,RBC,15.77 (10.34),-29.70 (9.44),-34.49 (13.77)
  PIMA,strategy=3,Mean,RBC,14.88 (11.31),-26.77 (11.24),-30.70 (14.93)
  PIMA,strategy=3,MICE,RBC,14.42 (10.28),-26.69 (10.48),-30.18 (14.39)
  PIMA,strategy=3,k-NN,RBC,15.09 (10.32),-27.88 (11.68),-31.42 (14.64)
  PIMA,strategy=3,Softimpute,RBC,15.09 (11.58),-29.34 (11.17),-33.64 (15.49)
