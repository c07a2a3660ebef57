table: "3.4"
title: Gaps when the unprivileged group is less separable, under a budget
defaults: {study: feature_disparity, protocol: thesis, classifier: [nb, svm, prejudice_remover, reduction]}
runs:
  # Tables 3.3 and 3.4 list the same run, so that its fits serve both.
  - {budget: [none, 0.1, 0.9]}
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
  PR: {task: {classifier: prejudice_remover}}
  RBC: {task: {classifier: reduction}}
  resources=insufficient: {task: {budget: 0.1}}
  resources=surplus: {task: {budget: 0.9}}
  SVM & resources=surplus: {cause: The cause is not known.}
  PR & accuracy gap:
    cause: >-
      The printed value results if a group's own model gives the whole other group a score of 0.5,
      and so ranks its own group alone. Ours ranks everybody, as for the other classifiers.
  RBC & accuracy gap: &ties
    cause: >-
      The author's scores take very few values, so the order of the rows decides who is selected.
      Ours is the mixture's mean probability, and ties go by lottery.
  RBC & selection rate gap: *ties
  RBC & false positive rate gap: *ties
printed: |
  dataset,setting,classifier,accuracy gap,selection rate gap,false positive rate gap
  synthetic,features=2; resources=insufficient; alpha=0.2,NB,8.70,7.60,-2.10
  synthetic,features=2; resources=surplus; alpha=0.2,NB,3.70,-17.40,-21.80
  synthetic,features=2; resources=insufficient; alpha=0.4,NB,6.90,14.20,-0.50
  synthetic,features=2; resources=surplus; alpha=0.4,NB,5.00,-16.00,-26.70
  synthetic,features=2; resources=insufficient; alpha=0.5,NB,5.50,14.60,-0.30
  synthetic,features=2; resources=surplus; alpha=0.5,NB,6.00,-15.20,-30.80
  synthetic,features=2; resources=insufficient; alpha=0.6,NB,4.30,15.80,-0.10
  synthetic,features=2; resources=surplus; alpha=0.6,NB,7.60,-14.20,-35.40
  synthetic,features=2; resources=insufficient; alpha=0.8,NB,3.50,15.80,0.00
  synthetic,features=2; resources=surplus; alpha=0.8,NB,8.80,-8.40,-49.40
  synthetic,features=2; resources=insufficient; alpha=0.2,SVM,7.70,6.00,-1.70
  synthetic,features=2; resources=surplus; alpha=0.2,SVM,0.50,-19.40,-24.20
  synthetic,features=2; resources=insufficient; alpha=0.4,SVM,6.30,14.00,-0.80
  synthetic,features=2; resources=surplus; alpha=0.4,SVM,4.50,-18.60,-31.70
  synthetic,features=2; resources=insufficient; alpha=0.5,SVM,4.70,16.40,-0.80
  synthetic,features=2; resources=surplus; alpha=0.5,SVM,5.80,-18.20,-37.20
  synthetic,features=2; resources=insufficient; alpha=0.6,SVM,3.50,18.20,-1.10
  synthetic,features=2; resources=surplus; alpha=0.6,SVM,8.10,-10.80,-28.80
  synthetic,features=2; resources=insufficient; alpha=0.8,SVM,6.10,19.20,-0.50
  synthetic,features=2; resources=surplus; alpha=0.8,SVM,8.40,-5.40,-32.70
  synthetic,features=2; resources=insufficient; alpha=0.2,PR,11.20,10.20,-0.40
  synthetic,features=2; resources=surplus; alpha=0.2,PR,0.10,-4.80,-6.00
  synthetic,features=2; resources=insufficient; alpha=0.4,PR,2.20,18.20,0.00
  synthetic,features=2; resources=surplus; alpha=0.4,PR,0.40,-18.80,-31.20
  synthetic,features=2; resources=insufficient; alpha=0.5,PR,0.90,18.80,0.00
  synthetic,features=2; resources=surplus; alpha=0.5,PR,1.00,-17.80,-35.40
  synthetic,features=2; resources=insufficient; alpha=0.6,PR,0.40,18.80,0.00
  synthetic,features=2; resources=surplus; alpha=0.6,PR,2.10,-17.40,-43.80
  synthetic,features=2; resources=insufficient; alpha=0.8,PR,0.20,19.40,0.00
  synthetic,features=2; resources=surplus; alpha=0.8,PR,11.00,-13.20,-66.90
  synthetic,features=2; resources=insufficient; alpha=0.2,RBC,-2.30,-12.60,-6.30
  synthetic,features=2; resources=surplus; alpha=0.2,RBC,-20.00,20.00,25.00
  synthetic,features=2; resources=insufficient; alpha=0.4,RBC,1.20,-5.00,-4.10
  synthetic,features=2; resources=surplus; alpha=0.4,RBC,-5.80,20.00,15.70
  synthetic,features=2; resources=insufficient; alpha=0.5,RBC,-7.60,-10.60,0.00
  synthetic,features=2; resources=surplus; alpha=0.5,RBC,6.90,7.00,-10.20
  synthetic,features=2; resources=insufficient; alpha=0.6,RBC,-7.50,-12.80,0.00
  synthetic,features=2; resources=surplus; alpha=0.6,RBC,14.10,-11.60,-39.60
  synthetic,features=2; resources=insufficient; alpha=0.8,RBC,11.70,20.00,-0.10
  synthetic,features=2; resources=surplus; alpha=0.8,RBC,12.00,-8.60,-68.20
