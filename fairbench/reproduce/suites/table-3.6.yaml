table: "3.6"
title: Rates on COMPAS, balanced with synthetic unfavorable privileged rows
defaults: {study: feature_disparity, protocol: thesis, dataset: compas_balanced}
runs:
  - {inflate: unfavorable, repeats: 50, diagnose: false}
labels:
  "*":
    percent: true
    cause: The thesis prints one random sample and split. Ours is the mean of 50 others.
  accuracy privileged: {metric: own_model/privileged/accuracy}
  accuracy unprivileged: {metric: own_model/unprivileged/accuracy}
  selection rate privileged: {metric: privileged/selection_rate}
  selection rate unprivileged: {metric: unprivileged/selection_rate}
  false positive rate privileged: {metric: privileged/fpr}
  false positive rate unprivileged: {metric: unprivileged/fpr}
  alpha=0.25: {task: {alpha: 0.25}}
  alpha=0.50: {task: {alpha: 0.5}}
  alpha=0.75: {task: {alpha: 0.75}}
printed: |
  dataset,setting,method,classifier,accuracy privileged,accuracy unprivileged,selection rate privileged,selection rate unprivileged,false positive rate privileged,false positive rate unprivileged
  COMPAS,alpha=0.25,inflate privileged unfavored,NB,73.3,74.0,21.1,10.9,15.5,06.5
  COMPAS,alpha=0.50,inflate privileged unfavored,NB,61.8,61.6,62.4,41.6,52.1,30.3
  COMPAS,alpha=0.75,inflate privileged unfavored,NB,75.9,72.2,89.0,81.9,76.5,68.7
