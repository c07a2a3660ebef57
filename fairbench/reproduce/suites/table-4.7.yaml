table: "4.7"
title: Gaps of five classifiers on FolkIncome
defaults: {study: missing_values, protocol: thesis}
runs:
  - dataset: folk_income
reduced:
  smoke: {repeats: 1, classifier: nb, handler: [drop, mean]}
  laptop: {repeats: 1}
stand_ins:
  folk_income:
    file: acs/income_sample.parquet
    why_not_comparable: Run on a national census sample, not on the thesis's rows.
    options:
      target: PINCP_GT_50K
      favorable: 1
      group: AGEP
      privileged: <=45
      features: [COW, SCHL, MAR, OCCP, POBP, RELP, WKHP]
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
printed: |
  dataset,setting,method,classifier,accuracy gap,selection rate gap,false positive rate gap
  FolkIncome,strategy=3,Baseline,NB,3.30 (0.41),-17.29 (0.60),-12.25 (0.81)
  FolkIncome,strategy=3,Drop,NB,3.49 (0.48),-16.81 (0.64),-11.54 (0.93)
  FolkIncome,strategy=3,Mean,NB,3.11 (0.41),-16.88 (0.60),-11.63 (0.82)
  FolkIncome,strategy=3,MICE,NB,3.27 (0.44),-16.92 (0.60),-11.69 (0.87)
  FolkIncome,strategy=3,k-NN,NB,3.71 (0.56),-18.36 (1.13),-13.64 (1.65)
  FolkIncome,strategy=3,Softimpute,NB,5.76 (0.41),-23.82 (0.53),-20.76 (0.71)
  FolkIncome,strategy=3,Baseline,SVM,3.72 (9.26),-0.32 (4.08),-0.42 (1.97)
  FolkIncome,strategy=3,Drop,SVM,1.90 (10.72),-0.31 (3.10),0.38 (1.48)
  FolkIncome,strategy=3,Mean,SVM,3.66 (7.47),-0.62 (4.40),-0.20 (1.62)
  FolkIncome,strategy=3,MICE,SVM,4.77 (7.49),-2.55 (3.40),-0.53 (1.60)
  FolkIncome,strategy=3,k-NN,SVM,-1.19 (8.18),1.97 (3.24),0.74 (2.06)
  FolkIncome,strategy=3,Softimpute,SVM,-1.04 (8.65),1.20 (3.01),0.56 (1.80)
  FolkIncome,strategy=3,Baseline,NN,11.42 (4.53),-5.43 (3.26),-2.15 (2.07)
  FolkIncome,strategy=3,Drop,NN,11.50 (4.37),-4.00 (1.74),-0.83 (1.05)
  FolkIncome,strategy=3,Mean,NN,10.98 (4.39),-3.77 (1.30),-0.53 (1.44)
  FolkIncome,strategy=3,MICE,NN,10.23 (3.97),-5.26 (2.12),-1.70 (1.66)
  FolkIncome,strategy=3,k-NN,NN,11.77 (4.75),-3.36 (1.30),-0.34 (1.28)
  FolkIncome,strategy=3,Softimpute,NN,13.79 (5.54),-2.05 (2.05),-0.12 (0.87)
  FolkIncome,strategy=3,Baseline,PR,5.23 (0.42),-14.93 (1.01),-9.35 (1.13)
  FolkIncome,strategy=3,Drop,PR,5.48 (0.39),-15.15 (0.47),-9.48 (0.63)
  FolkIncome,strategy=3,Mean,PR,5.18 (0.39),-15.42 (0.66),-10.05 (0.82)
  FolkIncome,strategy=3,MICE,PR,5.21 (0.38),-15.30 (0.47),-9.76 (0.65)
  FolkIncome,strategy=3,k-NN,PR,5.57 (0.41),-17.36 (3.66),-11.84 (3.96)
  FolkIncome,strategy=3,Softimpute,PR,5.36 (0.34),-15.67 (0.41),-9.78 (0.65)
  FolkIncome,strategy=3,Baseline,RBC,4.41 (0.52),-15.94 (1.27),-11.07 (1.98)
  FolkIncome,strategy=3,Drop,RBC,4.49 (0.57),-16.21 (1.41),-11.73 (2.20)
  FolkIncome,strategy=3,Mean,RBC,4.13 (0.46),-15.61 (1.03),-10.57 (1.48)
  FolkIncome,strategy=3,MICE,RBC,4.45 (0.39),-16.19 (1.33),-11.63 (1.94)
  FolkIncome,strategy=3,k-NN,RBC,4.32 (0.43),-16.46 (1.28),-11.63 (1.94)
  FolkIncome,strategy=3,Softimpute,RBC,4.56 (0.50),-17.65 (0.49),-13.27 (0.78)
