table: "3.1"
title: Gaps on equally separable groups, with 2 features
defaults: {study: feature_disparity, protocol: thesis, classifier: nb}
runs:
  - {sigma_unprivileged: 2}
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
printed: |
  dataset,setting,classifier,accuracy gap,selection rate gap,false positive rate gap
  synthetic,features=2; alpha=0.2,NB,0.40,0.00,0.00
  synthetic,features=2; alpha=0.4,NB,0.10,-0.20,-0.40
  synthetic,features=2; alpha=0.5,NB,-0.10,0.30,0.50
  synthetic,features=2; alpha=0.6,NB,-0.10,0.20,0.70
  synthetic,features=2; alpha=0.8,NB,0.00,-0.50,-2.10
