table: "3.7"
title: Rates on COMPAS, balanced with synthetic favorable unprivileged rows
defaults: {study: feature_disparity, protocol: thesis, dataset: compas_balanced}
runs:
  - {inflate: favorable, repeats: 50, diagnose: false}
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
  COMPAS,alpha=0.25,inflate unprivileged favored,NB,74.6,72.5,16.2,05.4,12.0,06.0
  COMPAS,alpha=0.50,inflate unprivileged favored,NB,61.2,61.2,75.2,51.1,67.6,34.0
  COMPAS,alpha=0.75,inflate unprivileged favored,NB,74.7,73.6,91.7,78.3,83.3,68.7
