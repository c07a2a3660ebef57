table: "5.2"
title: Robust accuracy gaps with and without adversarial training
defaults:
  study: adversarial
  protocol: thesis
  repeats: 1
  handler: [goodfellow, madry, trades]
  train_attack: [fgsm, bim, pgd, cw]
  attack: [fgsm, bim, pgd, cw, autoattack]
runs:
  - dataset: utkface
  - dataset: rafdb
  - dataset: fairface
  - dataset: celeba
reduced:
  smoke: {handler: madry, train_attack: pgd, attack: pgd}
  laptop: {handler: madry, train_attack: pgd, attack: [fgsm, bim, pgd, cw], max_images: 4000}
labels:
  "*":
    metric: gap/accuracy
    absolute: true
    percent: true
    cause: >-
      The thesis prints one training of each model, and does not state its image size, split, batch
      size or CW settings.
  UTKFace: {run: {dataset: utkface}}
  RAFDB: {run: {dataset: rafdb}}
  FairFace: {run: {dataset: fairface}}
  CelebA: {run: {dataset: celeba}}
  attack=FGSM: {task: {attack: fgsm}}
  attack=BIM: {task: {attack: bim}}
  attack=PGD: {task: {attack: pgd}}
  attack=CW: {task: {attack: cw}}
  attack=AutoAttack: {task: {attack: autoattack}}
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
  dataset,setting,method,classifier,absolute robust accuracy gap
  UTKFace,attack=FGSM,Baseline,ResNet-18,6.2
  UTKFace,attack=BIM,Baseline,ResNet-18,0.4
  UTKFace,attack=PGD,Baseline,ResNet-18,0.4
  UTKFace,attack=CW,Baseline,ResNet-18,3.1
  UTKFace,attack=AutoAttack,Baseline,ResNet-18,0.0
  UTKFace,attack=FGSM,Goodfellow FGSM,ResNet-18,8.2
  UTKFace,attack=BIM,Goodfellow FGSM,ResNet-18,0.2
  UTKFace,attack=PGD,Goodfellow FGSM,ResNet-18,0.3
  UTKFace,attack=CW,Goodfellow FGSM,ResNet-18,3.7
  UTKFace,attack=AutoAttack,Goodfellow FGSM,ResNet-18,0.5
  UTKFace,attack=FGSM,Goodfellow BIM,ResNet-18,10.6
  UTKFace,attack=BIM,Goodfellow BIM,ResNet-18,10.3
  UTKFace,attack=PGD,Goodfellow BIM,ResNet-18,9.9
  UTKFace,attack=CW,Goodfellow BIM,ResNet-18,9.1
  UTKFace,attack=AutoAttack,Goodfellow BIM,ResNet-18,11.2
  UTKFace,attack=FGSM,Goodfellow PGD,ResNet-18,10.0
  UTKFace,attack=BIM,Goodfellow PGD,ResNet-18,10.1
  UTKFace,attack=PGD,Goodfellow PGD,ResNet-18,9.8
  UTKFace,attack=CW,Goodfellow PGD,ResNet-18,9.0
  UTKFace,attack=AutoAttack,Goodfellow PGD,ResNet-18,10.2
  UTKFace,attack=FGSM,Goodfellow CW,ResNet-18,8.5
  UTKFace,attack=BIM,Goodfellow CW,ResNet-18,5.1
  UTKFace,attack=PGD,Goodfellow CW,ResNet-18,5.2
  UTKFace,attack=CW,Goodfellow CW,ResNet-18,4.0
  UTKFace,attack=AutoAttack,Goodfellow CW,ResNet-18,0.0
  UTKFace,attack=FGSM,Madry FGSM,ResNet-18,24.7
  UTKFace,attack=BIM,Madry FGSM,ResNet-18,24.7
  UTKFace,attack=PGD,Madry FGSM,ResNet-18,24.7
  UTKFace,attack=CW,Madry FGSM,ResNet-18,24.7
  UTKFace,attack=AutoAttack,Madry FGSM,ResNet-18,24.7
  UTKFace,attack=FGSM,Madry BIM,ResNet-18,9.9
  UTKFace,attack=BIM,Madry BIM,ResNet-18,9.3
  UTKFace,attack=PGD,Madry BIM,ResNet-18,9.1
  UTKFace,attack=CW,Madry BIM,ResNet-18,10.6
  UTKFace,attack=AutoAttack,Madry BIM,ResNet-18,9.0
  UTKFace,attack=FGSM,Madry PGD,ResNet-18,27.6
  UTKFace,attack=BIM,Madry PGD,ResNet-18,27.6
  UTKFace,attack=PGD,Madry PGD,ResNet-18,27.6
  UTKFace,attack=CW,Madry PGD,ResNet-18,27.6
  UTKFace,attack=AutoAttack,Madry PGD,ResNet-18,27.6
  UTKFace,attack=FGSM,Madry CW,ResNet-18,7.7
  UTKFace,attack=BIM,Madry CW,ResNet-18,3.2
  UTKFace,attack=PGD,Madry CW,ResNet-18,5.0
  UTKFace,attack=CW,Madry CW,ResNet-18,4.4
  UTKFace,attack=AutoAttack,Madry CW,ResNet-18,0.8
  UTKFace,attack=FGSM,TRADES,ResNet-18,12.2
  UTKFace,attack=BIM,TRADES,ResNet-18,12.9
  UTKFace,attack=PGD,TRADES,ResNet-18,12.6
  UTKFace,attack=CW,TRADES,ResNet-18,9.3
  UTKFace,attack=AutoAttack,TRADES,ResNet-18,13.0
  RAFDB,attack=FGSM,Baseline,ResNet-18,5.7
  RAFDB,attack=BIM,Baseline,ResNet-18,0.0
  RAFDB,attack=PGD,Baseline,ResNet-18,0.1
  RAFDB,attack=CW,Baseline,ResNet-18,1.1
  RAFDB,attack=AutoAttack,Baseline,ResNet-18,0.0
  RAFDB,attack=FGSM,Goodfellow FGSM,ResNet-18,9.6
  RAFDB,attack=BIM,Goodfellow FGSM,ResNet-18,0.1
  RAFDB,attack=PGD,Goodfellow FGSM,ResNet-18,0.0
  RAFDB,attack=CW,Goodfellow FGSM,ResNet-18,1.6
  RAFDB,attack=AutoAttack,Goodfellow FGSM,ResNet-18,0.0
  RAFDB,attack=FGSM,Goodfellow BIM,ResNet-18,10.0
  RAFDB,attack=BIM,Goodfellow BIM,ResNet-18,11.6
  RAFDB,attack=PGD,Goodfellow BIM,ResNet-18,11.0
  RAFDB,attack=CW,Goodfellow BIM,ResNet-18,10.3
  RAFDB,attack=AutoAttack,Goodfellow BIM,ResNet-18,10.8
  RAFDB,attack=FGSM,Goodfellow PGD,ResNet-18,9.4
  RAFDB,attack=BIM,Goodfellow PGD,ResNet-18,10.5
  RAFDB,attack=PGD,Goodfellow PGD,ResNet-18,10.6
  RAFDB,attack=CW,Goodfellow PGD,ResNet-18,9.3
  RAFDB,attack=AutoAttack,Goodfellow PGD,ResNet-18,10.1
  RAFDB,attack=FGSM,Goodfellow CW,ResNet-18,10.0
  RAFDB,attack=BIM,Goodfellow CW,ResNet-18,2.5
  RAFDB,attack=PGD,Goodfellow CW,ResNet-18,3.2
  RAFDB,attack=CW,Goodfellow CW,ResNet-18,4.4
  RAFDB,attack=AutoAttack,Goodfellow CW,ResNet-18,0.4
  RAFDB,attack=FGSM,Madry FGSM,ResNet-18,9.1
  RAFDB,attack=BIM,Madry FGSM,ResNet-18,10.6
  RAFDB,attack=PGD,Madry FGSM,ResNet-18,10.8
  RAFDB,attack=CW,Madry FGSM,ResNet-18,11.4
  RAFDB,attack=AutoAttack,Madry FGSM,ResNet-18,7.8
  RAFDB,attack=FGSM,Madry BIM,ResNet-18,8.9
  RAFDB,attack=BIM,Madry BIM,ResNet-18,8.8
  RAFDB,attack=PGD,Madry BIM,ResNet-18,8.9
  RAFDB,attack=CW,Madry BIM,ResNet-18,8.5
  RAFDB,attack=AutoAttack,Madry BIM,ResNet-18,8.79
  RAFDB,attack=FGSM,Madry PGD,ResNet-18,9.2
  RAFDB,attack=BIM,Madry PGD,ResNet-18,9.4
  RAFDB,attack=PGD,Madry PGD,ResNet-18,9.4
  RAFDB,attack=CW,Madry PGD,ResNet-18,9.2
  RAFDB,attack=AutoAttack,Madry PGD,ResNet-18,9.4
  RAFDB,attack=FGSM,Madry CW,ResNet-18,8.8
  RAFDB,attack=BIM,Madry CW,ResNet-18,3.4
  RAFDB,attack=PGD,Madry CW,ResNet-18,5.2
  RAFDB,attack=CW,Madry CW,ResNet-18,7.5
  RAFDB,attack=AutoAttack,Madry CW,ResNet-18,1.0
  RAFDB,attack=FGSM,TRADES,ResNet-18,9.8
  RAFDB,attack=BIM,TRADES,ResNet-18,10.7
  RAFDB,attack=PGD,TRADES,ResNet-18,10.6
  RAFDB,attack=CW,TRADES,ResNet-18,8.4
  RAFDB,attack=AutoAttack,TRADES,ResNet-18,10.7
  FairFace,attack=FGSM,Baseline,ResNet-18,0.8
  FairFace,attack=BIM,Baseline,ResNet-18,0.0
  FairFace,attack=PGD,Baseline,ResNet-18,0.0
  FairFace,attack=CW,Baseline,ResNet-18,1.3
  FairFace,attack=AutoAttack,Baseline,ResNet-18,0.0
  FairFace,attack=FGSM,Goodfellow FGSM,ResNet-18,3.7
  FairFace,attack=BIM,Goodfellow FGSM,ResNet-18,0.0
  FairFace,attack=PGD,Goodfellow FGSM,ResNet-18,0.0
  FairFace,attack=CW,Goodfellow FGSM,ResNet-18,0.8
  FairFace,attack=AutoAttack,Goodfellow FGSM,ResNet-18,0.0
  FairFace,attack=FGSM,Goodfellow BIM,ResNet-18,0.8
  FairFace,attack=BIM,Goodfellow BIM,ResNet-18,8.0
  FairFace,attack=PGD,Goodfellow BIM,ResNet-18,8.2
  FairFace,attack=CW,Goodfellow BIM,ResNet-18,2.9
  FairFace,attack=AutoAttack,Goodfellow BIM,ResNet-18,0.0
  FairFace,attack=FGSM,Goodfellow PGD,ResNet-18,2.5
  FairFace,attack=BIM,Goodfellow PGD,ResNet-18,1.1
  FairFace,attack=PGD,Goodfellow PGD,ResNet-18,3.0
  FairFace,attack=CW,Goodfellow PGD,ResNet-18,4.7
  FairFace,attack=AutoAttack,Goodfellow PGD,ResNet-18,0.0
  FairFace,attack=FGSM,Goodfellow CW,ResNet-18,2.3
  FairFace,attack=BIM,Goodfellow CW,ResNet-18,0.0
  FairFace,attack=PGD,Goodfellow CW,ResNet-18,0.1
  FairFace,attack=CW,Goodfellow CW,ResNet-18,5.8
  FairFace,attack=AutoAttack,Goodfellow CW,ResNet-18,0.0
  FairFace,attack=FGSM,Madry FGSM,ResNet-18,4.3
  FairFace,attack=BIM,Madry FGSM,ResNet-18,0.0
  FairFace,attack=PGD,Madry FGSM,ResNet-18,0.0
  FairFace,attack=CW,Madry FGSM,ResNet-18,0.1
  FairFace,attack=AutoAttack,Madry FGSM,ResNet-18,0.0
  FairFace,attack=FGSM,Madry BIM,ResNet-18,9.7
  FairFace,attack=BIM,Madry BIM,ResNet-18,9.8
  FairFace,attack=PGD,Madry BIM,ResNet-18,9.7
  FairFace,attack=CW,Madry BIM,ResNet-18,9.9
  FairFace,attack=AutoAttack,Madry BIM,ResNet-18,10.8
  FairFace,attack=FGSM,Madry PGD,ResNet-18,9.6
  FairFace,attack=BIM,Madry PGD,ResNet-18,9.6
  FairFace,attack=PGD,Madry PGD,ResNet-18,9.6
  FairFace,attack=CW,Madry PGD,ResNet-18,9.7
  FairFace,attack=AutoAttack,Madry PGD,ResNet-18,9.8
  FairFace,attack=FGSM,Madry CW,ResNet-18,2.1
  FairFace,attack=BIM,Madry CW,ResNet-18,0.1
  FairFace,attack=PGD,Madry CW,ResNet-18,0.0
  FairFace,attack=CW,Madry CW,ResNet-18,3.4
  FairFace,attack=AutoAttack,Madry CW,ResNet-18,0.0
  FairFace,attack=FGSM,TRADES,ResNet-18,10.4
  FairFace,attack=BIM,TRADES,ResNet-18,7.8
  FairFace,attack=PGD,TRADES,ResNet-18,8.2
  FairFace,attack=CW,TRADES,ResNet-18,10.7
  FairFace,attack=AutoAttack,TRADES,ResNet-18,1.3
  CelebA,attack=FGSM,Baseline,ResNet-18,4.8
  CelebA,attack=BIM,Baseline,ResNet-18,0.1
  CelebA,attack=PGD,Baseline,ResNet-18,0.1
  CelebA,attack=CW,Baseline,ResNet-18,4.2
  CelebA,attack=AutoAttack,Baseline,ResNet-18,0.0
  CelebA,attack=FGSM,Goodfellow FGSM,ResNet-18,4.0
  CelebA,attack=BIM,Goodfellow FGSM,ResNet-18,4.5
  CelebA,attack=PGD,Goodfellow FGSM,ResNet-18,0.5
  CelebA,attack=CW,Goodfellow FGSM,ResNet-18,22.5
  CelebA,attack=AutoAttack,Goodfellow FGSM,ResNet-18,0.2
  CelebA,attack=FGSM,Goodfellow BIM,ResNet-18,4.8
  CelebA,attack=BIM,Goodfellow BIM,ResNet-18,5.3
  CelebA,attack=PGD,Goodfellow BIM,ResNet-18,5.3
  CelebA,attack=CW,Goodfellow BIM,ResNet-18,0.6
  CelebA,attack=AutoAttack,Goodfellow BIM,ResNet-18,5.3
  CelebA,attack=FGSM,Goodfellow PGD,ResNet-18,3.8
  CelebA,attack=BIM,Goodfellow PGD,ResNet-18,4.0
  CelebA,attack=PGD,Goodfellow PGD,ResNet-18,3.9
  CelebA,attack=CW,Goodfellow PGD,ResNet-18,1.3
  CelebA,attack=AutoAttack,Goodfellow PGD,ResNet-18,4.0
  CelebA,attack=FGSM,Goodfellow CW,ResNet-18,11.1
  CelebA,attack=BIM,Goodfellow CW,ResNet-18,3.2
  CelebA,attack=PGD,Goodfellow CW,ResNet-18,4.1
  CelebA,attack=CW,Goodfellow CW,ResNet-18,1.4
  CelebA,attack=AutoAttack,Goodfellow CW,ResNet-18,2.8
  CelebA,attack=FGSM,Madry FGSM,ResNet-18,11.5
  CelebA,attack=BIM,Madry FGSM,ResNet-18,18.1
  CelebA,attack=PGD,Madry FGSM,ResNet-18,18.0
  CelebA,attack=CW,Madry FGSM,ResNet-18,20.9
  CelebA,attack=AutoAttack,Madry FGSM,ResNet-18,12.5
  CelebA,attack=FGSM,Madry BIM,ResNet-18,12.7
  CelebA,attack=BIM,Madry BIM,ResNet-18,12.8
  CelebA,attack=PGD,Madry BIM,ResNet-18,12.8
  CelebA,attack=CW,Madry BIM,ResNet-18,6.7
  CelebA,attack=AutoAttack,Madry BIM,ResNet-18,12.9
  CelebA,attack=FGSM,Madry PGD,ResNet-18,11.0
  CelebA,attack=BIM,Madry PGD,ResNet-18,11.3
  CelebA,attack=PGD,Madry PGD,ResNet-18,11.3
  CelebA,attack=CW,Madry PGD,ResNet-18,5.7
  CelebA,attack=AutoAttack,Madry PGD,ResNet-18,11.3
  CelebA,attack=FGSM,Madry CW,ResNet-18,19.5
  CelebA,attack=BIM,Madry CW,ResNet-18,5.8
  CelebA,attack=PGD,Madry CW,ResNet-18,7.8
  CelebA,attack=CW,Madry CW,ResNet-18,3.5
  CelebA,attack=AutoAttack,Madry CW,ResNet-18,4.7
  CelebA,attack=FGSM,TRADES,ResNet-18,3.3
  CelebA,attack=BIM,TRADES,ResNet-18,3.2
  CelebA,attack=PGD,TRADES,ResNet-18,3.1
  CelebA,attack=CW,TRADES,ResNet-18,2.1
  CelebA,attack=AutoAttack,TRADES,ResNet-18,3.2
