table: "3.3"
title: Gaps when the unprivileged group is less separable
defaults: {study: feature_disparity, protocol: thesis, classifier: [nb, svm, prejudice_remover, reduction]}
runs:
  # Tables 3.3 and 3.4 list the same run, so that its fits serve both.
  - {budget: [none, 0.1, 0.9]}
  - {n_features: 10}
labels:
  "*": {percent: true, signed: true}
  accuracy gap: {metric: own_model/gap/accuracy}
  selection rate gap: {metric: gap/selection_rate}
  false positive rate gap: {metric: gap/fpr}
  alpha=0.2: {task: {alpha: 0.2}}
  alpha=0.4: {task: {alpha: 0.4}}
  alpha=0.5: {task: {alpha: 0.5}}
  alpha=0.6: {task: {alpha: 0.6}}
  alpha=0.8: {task: {alpha: 0.8}}
  NB: {task: {classifier: nb}}
  SVM: {task: {classifier: svm}}
  PR:
    task: {classifier: prejudice_remover}
    cause: The optimizer stops short of its optimum, so small differences can remain.
  RBC: {task: {classifier: reduction}}
  features=2: {task: {n_features: 2, budget: null}}
  features=10: {task: {n_features: 10}}
printed: |
  dataset,setting,classifier,accuracy gap,selection rate gap,false positive rate gap
  synthetic,features=2; alpha=0.2,NB,11.30,6.70,-4.00
  synthetic,features=10; alpha=0.2,NB,6.60,1.90,-6.80
  synthetic,features=2; alpha=0.4,NB,14.70,2.70,-16.20
  synthetic,features=10; alpha=0.4,NB,8.60,0.60,-15.80
  synthetic,features=2; alpha=0.5,NB,15.00,0.50,-22.90
  synthetic,features=10; alpha=0.5,NB,9.60,-1.20,-21.80
  synthetic,features=2; alpha=0.6,NB,15.20,-3.70,-32.60
  synthetic,features=10; alpha=0.6,NB,8.90,-1.80,-25.70
  synthetic,features=2; alpha=0.8,NB,10.90,-6.50,-48.80
  synthetic,features=10; alpha=0.8,NB,6.90,-1.60,-37.50
  synthetic,features=2; alpha=0.2,SVM,11.30,3.30,-4.30
  synthetic,features=10; alpha=0.2,SVM,6.70,1.40,-3.30
  synthetic,features=2; alpha=0.4,SVM,14.40,0.70,-10.80
  synthetic,features=10; alpha=0.4,SVM,8.80,1.10,-6.80
  synthetic,features=2; alpha=0.5,SVM,15.20,0.10,-14.50
  synthetic,features=10; alpha=0.5,SVM,9.80,-0.60,-11.30
  synthetic,features=2; alpha=0.6,SVM,15.30,-3.10,-21.30
  synthetic,features=10; alpha=0.6,SVM,9.00,-2.70,-15.10
  synthetic,features=2; alpha=0.8,SVM,11.10,-3.30,-32.10
  synthetic,features=10; alpha=0.8,SVM,7.30,-1.50,-19.90
  synthetic,features=2; alpha=0.2,PR,11.20,3.80,-4.90
  synthetic,features=10; alpha=0.2,PR,6.70,1.70,-2.90
  synthetic,features=2; alpha=0.4,PR,14.50,2.40,-9.90
  synthetic,features=10; alpha=0.4,PR,8.50,1.10,-6.60
  synthetic,features=2; alpha=0.5,PR,15.00,1.50,-13.50
  synthetic,features=10; alpha=0.5,PR,9.50,0.00,-10.10
  synthetic,features=2; alpha=0.6,PR,15.30,-1.20,-20.60
  synthetic,features=10; alpha=0.6,PR,8.80,-0.30,-12.00
  synthetic,features=2; alpha=0.8,PR,11.00,-3.80,-36.90
  synthetic,features=10; alpha=0.8,PR,6.80,-2.00,-23.10
  synthetic,features=2; alpha=0.2,RBC,11.20,0.00,-8.20
  synthetic,features=10; alpha=0.2,RBC,6.60,0.10,-4.90
  synthetic,features=2; alpha=0.4,RBC,14.50,0.30,-14.00
  synthetic,features=10; alpha=0.4,RBC,8.50,0.20,-8.90
  synthetic,features=2; alpha=0.5,RBC,15.00,1.10,-17.40
  synthetic,features=10; alpha=0.5,RBC,9.60,-1.10,-13.10
  synthetic,features=2; alpha=0.6,RBC,15.30,-1.00,-23.40
  synthetic,features=10; alpha=0.6,RBC,8.80,-1.70,-16.60
  synthetic,features=2; alpha=0.8,RBC,11.00,-1.50,-34.30
  synthetic,features=10; alpha=0.8,RBC,6.80,-0.30,-20.00
