table: "3.5"
title: Error rates on COMPAS, before and after equalizing the base rates
defaults: {study: feature_disparity, protocol: thesis, dataset: compas}
runs:
  - {repeats: 50, diagnose: false, own_models: false}
labels:
  "*":
    percent: true
    cause: >-
      The author's ten splits were not seeded, and the threshold, which is chosen on the test rows,
      moves these rates by about 5 points from split to split. Ours is the mean of 50.
  false positive rate privileged: {metric: test_tuned/privileged/fpr}
  false negative rate privileged: {metric: test_tuned/privileged/fnr}
  false positive rate unprivileged: {metric: test_tuned/unprivileged/fpr}
  false negative rate unprivileged: {metric: test_tuned/unprivileged/fnr}
  original: {task: {handler: none}}
  de-biased: {task: {handler: smote}}
printed: |
  dataset,method,classifier,false positive rate privileged,false negative rate privileged,false positive rate unprivileged,false negative rate unprivileged
  COMPAS,original,NB,62.58,14.74,26.01,42.73
  COMPAS,de-biased,NB,62.05,18.42,37.79,31.12
