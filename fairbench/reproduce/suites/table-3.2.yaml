table: "3.2"
title: Gaps on equally separable groups, with 10 features
defaults: {study: feature_disparity, protocol: thesis, classifier: nb}
runs:
  - {n_features: 10, sigma_unprivileged: 4}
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
  synthetic,features=10; alpha=0.2,NB,-0.20,-0.20,-0.20
  synthetic,features=10; alpha=0.4,NB,-0.10,0.10,-0.20
  synthetic,features=10; alpha=0.5,NB,0.20,-0.80,-1.50
  synthetic,features=10; alpha=0.6,NB,0.10,-1.10,-1.40
  synthetic,features=10; alpha=0.8,NB,0.20,-0.30,-0.10
