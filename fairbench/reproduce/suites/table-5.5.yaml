table: "5.5"
title: Robustness bias with and without adversarial training
defaults:
  study: adversarial
  protocol: thesis
  repeats: 1
  handler: [goodfellow, madry, trades]
  train_attack: [fgsm, bim, pgd, cw]
  attack: [cw]
runs:
  - dataset: utkface
  - dataset: rafdb
  - dataset: fairface
  - dataset: celeba
reduced:
  smoke: {handler: madry, train_attack: pgd, attack: cw}
  laptop: {handler: madry, train_attack: pgd, attack: [cw], max_images: 4000}
labels:
  "*":
    metric: robustness_bias
    absolute: true
    cause: >-
      The thesis prints one training of each model, and does not state its image size, split, batch
      size or CW settings.
  UTKFace: {run: {dataset: utkface}}
  RAFDB: {run: {dataset: rafdb}}
  FairFace: {run: {dataset: fairface}}
  CelebA: {run: {dataset: celeba}}
  Baseline: {task: {handler: none}}
  Goodfellow FGSM: {task: {handler: goodfellow, train_attack: fgsm}}
  Goodfellow BIM: {task: {handler: goodfellow, train_attack: bim}}
  Goodfellow PGD: {task: {handler: goodfellow, train_attack: pgd}}
  Goodfellow CW: {task: {handler: goodfellow, train_attack: cw}}
  Madry FGSM: {task: {handler: madry, train_attack: fgsm}}
  Madry BIM: {task: {handler: madry, train_attack: bim}}
  Madry PGD: {task: {handler: madry, train_attack: pgd}}
  Madry CW: {task: {handler: madry, train_attack: cw}}
  TRADES: {task: {handler: trades}}
printed: |
  dataset,method,classifier,absolute robustness bias
  UTKFace,Baseline,ResNet-18,0.043
  RAFDB,Baseline,ResNet-18,0.200
  FairFace,Baseline,ResNet-18,0.031
  CelebA,Baseline,ResNet-18,0.074
  UTKFace,Goodfellow FGSM,ResNet-18,0.058
  RAFDB,Goodfellow FGSM,ResNet-18,0.151
  FairFace,Goodfellow FGSM,ResNet-18,0.016
  CelebA,Goodfellow FGSM,ResNet-18,0.222
  UTKFace,Goodfellow PGD,ResNet-18,0.076
  RAFDB,Goodfellow PGD,ResNet-18,0.074
  FairFace,Goodfellow PGD,ResNet-18,0.058
  CelebA,Goodfellow PGD,ResNet-18,0.001
  UTKFace,Goodfellow CW,ResNet-18,0.125
  RAFDB,Goodfellow CW,ResNet-18,0.153
  FairFace,Goodfellow CW,ResNet-18,0.059
  CelebA,Goodfellow CW,ResNet-18,0.177
  UTKFace,Goodfellow BIM,ResNet-18,0.069
  RAFDB,Goodfellow BIM,ResNet-18,0.089
  FairFace,Goodfellow BIM,ResNet-18,0.014
  CelebA,Goodfellow BIM,ResNet-18,0.002
  UTKFace,Madry FGSM,ResNet-18,0.321
  RAFDB,Madry FGSM,ResNet-18,0.108
  FairFace,Madry FGSM,ResNet-18,0.104
  CelebA,Madry FGSM,ResNet-18,0.209
  UTKFace,Madry PGD,ResNet-18,0.443
  RAFDB,Madry PGD,ResNet-18,0.009
  FairFace,Madry PGD,ResNet-18,0.006
  CelebA,Madry PGD,ResNet-18,0.001
  UTKFace,Madry CW,ResNet-18,0.148
  RAFDB,Madry CW,ResNet-18,0.067
  FairFace,Madry CW,ResNet-18,0.008
  CelebA,Madry CW,ResNet-18,0.075
  UTKFace,Madry BIM,ResNet-18,0.027
  RAFDB,Madry BIM,ResNet-18,0.018
  FairFace,Madry BIM,ResNet-18,0.037
  CelebA,Madry BIM,ResNet-18,0.001
  UTKFace,TRADES,ResNet-18,0.084
  RAFDB,TRADES,ResNet-18,0.079
  FairFace,TRADES,ResNet-18,0.282
  CelebA,TRADES,ResNet-18,0.024
