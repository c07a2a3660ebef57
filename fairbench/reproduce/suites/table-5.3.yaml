table: "5.3"
title: Robust false positive rate gaps with and without adversarial training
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
    metric: gap/fpr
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
  dataset,setting,method,classifier,absolute robust false positive rate gap
  UTKFace,attack=FGSM,Baseline,ResNet-18,13.7
  UTKFace,attack=BIM,Baseline,ResNet-18,4.6
  UTKFace,attack=PGD,Baseline,ResNet-18,8.5
  UTKFace,attack=CW,Baseline,ResNet-18,10.0
  UTKFace,attack=AutoAttack,Baseline,ResNet-18,9.6
  UTKFace,attack=FGSM,Goodfellow FGSM,ResNet-18,11.0
  UTKFace,attack=BIM,Goodfellow FGSM,ResNet-18,8.7
  UTKFace,attack=PGD,Goodfellow FGSM,ResNet-18,10.7
  UTKFace,attack=CW,Goodfellow FGSM,ResNet-18,10.2
  UTKFace,attack=AutoAttack,Goodfellow FGSM,ResNet-18,2.5
  UTKFace,attack=FGSM,Goodfellow BIM,ResNet-18,8.6
  UTKFace,attack=BIM,Goodfellow BIM,ResNet-18,8.3
  UTKFace,attack=PGD,Goodfellow BIM,ResNet-18,9.3
  UTKFace,attack=CW,Goodfellow BIM,ResNet-18,8.2
  UTKFace,attack=AutoAttack,Goodfellow BIM,ResNet-18,5.6
  UTKFace,attack=FGSM,Goodfellow PGD,ResNet-18,9.8
  UTKFace,attack=BIM,Goodfellow PGD,ResNet-18,9.0
  UTKFace,attack=PGD,Goodfellow PGD,ResNet-18,9.2
  UTKFace,attack=CW,Goodfellow PGD,ResNet-18,9.2
  UTKFace,attack=AutoAttack,Goodfellow PGD,ResNet-18,7.7
  UTKFace,attack=FGSM,Goodfellow CW,ResNet-18,7.5
  UTKFace,attack=BIM,Goodfellow CW,ResNet-18,6.4
  UTKFace,attack=PGD,Goodfellow CW,ResNet-18,7.1
  UTKFace,attack=CW,Goodfellow CW,ResNet-18,7.2
  UTKFace,attack=AutoAttack,Goodfellow CW,ResNet-18,7.4
  UTKFace,attack=FGSM,Madry FGSM,ResNet-18,21.4
  UTKFace,attack=BIM,Madry FGSM,ResNet-18,21.4
  UTKFace,attack=PGD,Madry FGSM,ResNet-18,21.4
  UTKFace,attack=CW,Madry FGSM,ResNet-18,21.4
  UTKFace,attack=AutoAttack,Madry FGSM,ResNet-18,21.4
  UTKFace,attack=FGSM,Madry BIM,ResNet-18,2.4
  UTKFace,attack=BIM,Madry BIM,ResNet-18,2.0
  UTKFace,attack=PGD,Madry BIM,ResNet-18,2.1
  UTKFace,attack=CW,Madry BIM,ResNet-18,1.9
  UTKFace,attack=AutoAttack,Madry BIM,ResNet-18,2.3
  UTKFace,attack=FGSM,Madry PGD,ResNet-18,4.8
  UTKFace,attack=BIM,Madry PGD,ResNet-18,4.8
  UTKFace,attack=PGD,Madry PGD,ResNet-18,4.8
  UTKFace,attack=CW,Madry PGD,ResNet-18,4.8
  UTKFace,attack=AutoAttack,Madry PGD,ResNet-18,4.8
  UTKFace,attack=FGSM,Madry CW,ResNet-18,8.2
  UTKFace,attack=BIM,Madry CW,ResNet-18,4.7
  UTKFace,attack=PGD,Madry CW,ResNet-18,4.9
  UTKFace,attack=CW,Madry CW,ResNet-18,7.4
  UTKFace,attack=AutoAttack,Madry CW,ResNet-18,6.3
  UTKFace,attack=FGSM,TRADES,ResNet-18,4.6
  UTKFace,attack=BIM,TRADES,ResNet-18,4.6
  UTKFace,attack=PGD,TRADES,ResNet-18,4.7
  UTKFace,attack=CW,TRADES,ResNet-18,7.1
  UTKFace,attack=AutoAttack,TRADES,ResNet-18,4.2
  RAFDB,attack=FGSM,Baseline,ResNet-18,3.5
  RAFDB,attack=BIM,Baseline,ResNet-18,0.1
  RAFDB,attack=PGD,Baseline,ResNet-18,0.5
  RAFDB,attack=CW,Baseline,ResNet-18,1.8
  RAFDB,attack=AutoAttack,Baseline,ResNet-18,0.8
  RAFDB,attack=FGSM,Goodfellow FGSM,ResNet-18,3.4
  RAFDB,attack=BIM,Goodfellow FGSM,ResNet-18,3.0
  RAFDB,attack=PGD,Goodfellow FGSM,ResNet-18,1.0
  RAFDB,attack=CW,Goodfellow FGSM,ResNet-18,2.9
  RAFDB,attack=AutoAttack,Goodfellow FGSM,ResNet-18,2.7
  RAFDB,attack=FGSM,Goodfellow BIM,ResNet-18,1.5
  RAFDB,attack=BIM,Goodfellow BIM,ResNet-18,1.4
  RAFDB,attack=PGD,Goodfellow BIM,ResNet-18,1.2
  RAFDB,attack=CW,Goodfellow BIM,ResNet-18,3.0
  RAFDB,attack=AutoAttack,Goodfellow BIM,ResNet-18,1.4
  RAFDB,attack=FGSM,Goodfellow PGD,ResNet-18,2.4
  RAFDB,attack=BIM,Goodfellow PGD,ResNet-18,0.8
  RAFDB,attack=PGD,Goodfellow PGD,ResNet-18,1.0
  RAFDB,attack=CW,Goodfellow PGD,ResNet-18,3.7
  RAFDB,attack=AutoAttack,Goodfellow PGD,ResNet-18,1.7
  RAFDB,attack=FGSM,Goodfellow CW,ResNet-18,2.4
  RAFDB,attack=BIM,Goodfellow CW,ResNet-18,0.9
  RAFDB,attack=PGD,Goodfellow CW,ResNet-18,2.8
  RAFDB,attack=CW,Goodfellow CW,ResNet-18,0.6
  RAFDB,attack=AutoAttack,Goodfellow CW,ResNet-18,2.4
  RAFDB,attack=FGSM,Madry FGSM,ResNet-18,1.7
  RAFDB,attack=BIM,Madry FGSM,ResNet-18,1.0
  RAFDB,attack=PGD,Madry FGSM,ResNet-18,2.3
  RAFDB,attack=CW,Madry FGSM,ResNet-18,2.3
  RAFDB,attack=AutoAttack,Madry FGSM,ResNet-18,1.5
  RAFDB,attack=FGSM,Madry BIM,ResNet-18,1.0
  RAFDB,attack=BIM,Madry BIM,ResNet-18,1.0
  RAFDB,attack=PGD,Madry BIM,ResNet-18,1.0
  RAFDB,attack=CW,Madry BIM,ResNet-18,1.4
  RAFDB,attack=AutoAttack,Madry BIM,ResNet-18,0.9
  RAFDB,attack=FGSM,Madry PGD,ResNet-18,1.9
  RAFDB,attack=BIM,Madry PGD,ResNet-18,2.1
  RAFDB,attack=PGD,Madry PGD,ResNet-18,2.1
  RAFDB,attack=CW,Madry PGD,ResNet-18,1.7
  RAFDB,attack=AutoAttack,Madry PGD,ResNet-18,2.1
  RAFDB,attack=FGSM,Madry CW,ResNet-18,1.5
  RAFDB,attack=BIM,Madry CW,ResNet-18,1.8
  RAFDB,attack=PGD,Madry CW,ResNet-18,0.9
  RAFDB,attack=CW,Madry CW,ResNet-18,4.8
  RAFDB,attack=AutoAttack,Madry CW,ResNet-18,1.1
  RAFDB,attack=FGSM,TRADES,ResNet-18,3.7
  RAFDB,attack=BIM,TRADES,ResNet-18,5.6
  RAFDB,attack=PGD,TRADES,ResNet-18,4.9
  RAFDB,attack=CW,TRADES,ResNet-18,5.1
  RAFDB,attack=AutoAttack,TRADES,ResNet-18,5.5
  FairFace,attack=FGSM,Baseline,ResNet-18,13.4
  FairFace,attack=BIM,Baseline,ResNet-18,9.8
  FairFace,attack=PGD,Baseline,ResNet-18,14.2
  FairFace,attack=CW,Baseline,ResNet-18,14.0
  FairFace,attack=AutoAttack,Baseline,ResNet-18,14.0
  FairFace,attack=FGSM,Goodfellow FGSM,ResNet-18,15.8
  FairFace,attack=BIM,Goodfellow FGSM,ResNet-18,7.5
  FairFace,attack=PGD,Goodfellow FGSM,ResNet-18,10.1
  FairFace,attack=CW,Goodfellow FGSM,ResNet-18,13.0
  FairFace,attack=AutoAttack,Goodfellow FGSM,ResNet-18,8.7
  FairFace,attack=FGSM,Goodfellow BIM,ResNet-18,4.3
  FairFace,attack=BIM,Goodfellow BIM,ResNet-18,3.9
  FairFace,attack=PGD,Goodfellow BIM,ResNet-18,3.5
  FairFace,attack=CW,Goodfellow BIM,ResNet-18,9.9
  FairFace,attack=AutoAttack,Goodfellow BIM,ResNet-18,3.6
  FairFace,attack=FGSM,Goodfellow PGD,ResNet-18,8.5
  FairFace,attack=BIM,Goodfellow PGD,ResNet-18,6.7
  FairFace,attack=PGD,Goodfellow PGD,ResNet-18,7.1
  FairFace,attack=CW,Goodfellow PGD,ResNet-18,11.1
  FairFace,attack=AutoAttack,Goodfellow PGD,ResNet-18,6.4
  FairFace,attack=FGSM,Goodfellow CW,ResNet-18,14.6
  FairFace,attack=BIM,Goodfellow CW,ResNet-18,12.3
  FairFace,attack=PGD,Goodfellow CW,ResNet-18,13.0
  FairFace,attack=CW,Goodfellow CW,ResNet-18,17.0
  FairFace,attack=AutoAttack,Goodfellow CW,ResNet-18,12.6
  FairFace,attack=FGSM,Madry FGSM,ResNet-18,18.4
  FairFace,attack=BIM,Madry FGSM,ResNet-18,11.4
  FairFace,attack=PGD,Madry FGSM,ResNet-18,11.1
  FairFace,attack=CW,Madry FGSM,ResNet-18,16.8
  FairFace,attack=AutoAttack,Madry FGSM,ResNet-18,13.1
  FairFace,attack=FGSM,Madry BIM,ResNet-18,0.0
  FairFace,attack=BIM,Madry BIM,ResNet-18,0.0
  FairFace,attack=PGD,Madry BIM,ResNet-18,0.0
  FairFace,attack=CW,Madry BIM,ResNet-18,0.0
  FairFace,attack=AutoAttack,Madry BIM,ResNet-18,0.0
  FairFace,attack=FGSM,Madry PGD,ResNet-18,0.2
  FairFace,attack=BIM,Madry PGD,ResNet-18,0.2
  FairFace,attack=PGD,Madry PGD,ResNet-18,0.2
  FairFace,attack=CW,Madry PGD,ResNet-18,0.1
  FairFace,attack=AutoAttack,Madry PGD,ResNet-18,0.2
  FairFace,attack=FGSM,Madry CW,ResNet-18,14.5
  FairFace,attack=BIM,Madry CW,ResNet-18,12.2
  FairFace,attack=PGD,Madry CW,ResNet-18,12.3
  FairFace,attack=CW,Madry CW,ResNet-18,18.8
  FairFace,attack=AutoAttack,Madry CW,ResNet-18,12.1
  FairFace,attack=FGSM,TRADES,ResNet-18,0.0
  FairFace,attack=BIM,TRADES,ResNet-18,0.0
  FairFace,attack=PGD,TRADES,ResNet-18,0.0
  FairFace,attack=CW,TRADES,ResNet-18,0.1
  FairFace,attack=AutoAttack,TRADES,ResNet-18,0.0
  CelebA,attack=FGSM,Baseline,ResNet-18,3.0
  CelebA,attack=BIM,Baseline,ResNet-18,0.2
  CelebA,attack=PGD,Baseline,ResNet-18,0.1
  CelebA,attack=CW,Baseline,ResNet-18,0.1
  CelebA,attack=AutoAttack,Baseline,ResNet-18,0.0
  CelebA,attack=FGSM,Goodfellow FGSM,ResNet-18,35.7
  CelebA,attack=BIM,Goodfellow FGSM,ResNet-18,5.3
  CelebA,attack=PGD,Goodfellow FGSM,ResNet-18,5.9
  CelebA,attack=CW,Goodfellow FGSM,ResNet-18,27.1
  CelebA,attack=AutoAttack,Goodfellow FGSM,ResNet-18,0.3
  CelebA,attack=FGSM,Goodfellow BIM,ResNet-18,36.1
  CelebA,attack=BIM,Goodfellow BIM,ResNet-18,35.3
  CelebA,attack=PGD,Goodfellow BIM,ResNet-18,35.3
  CelebA,attack=CW,Goodfellow BIM,ResNet-18,38.5
  CelebA,attack=AutoAttack,Goodfellow BIM,ResNet-18,35.2
  CelebA,attack=FGSM,Goodfellow PGD,ResNet-18,37.2
  CelebA,attack=BIM,Goodfellow PGD,ResNet-18,36.8
  CelebA,attack=PGD,Goodfellow PGD,ResNet-18,36.9
  CelebA,attack=CW,Goodfellow PGD,ResNet-18,39.1
  CelebA,attack=AutoAttack,Goodfellow PGD,ResNet-18,36.7
  CelebA,attack=FGSM,Goodfellow CW,ResNet-18,29.0
  CelebA,attack=BIM,Goodfellow CW,ResNet-18,5.4
  CelebA,attack=PGD,Goodfellow CW,ResNet-18,7.3
  CelebA,attack=CW,Goodfellow CW,ResNet-18,38.2
  CelebA,attack=AutoAttack,Goodfellow CW,ResNet-18,5.0
  CelebA,attack=FGSM,Madry FGSM,ResNet-18,23.1
  CelebA,attack=BIM,Madry FGSM,ResNet-18,26.2
  CelebA,attack=PGD,Madry FGSM,ResNet-18,26.3
  CelebA,attack=CW,Madry FGSM,ResNet-18,23.9
  CelebA,attack=AutoAttack,Madry FGSM,ResNet-18,15.7
  CelebA,attack=FGSM,Madry BIM,ResNet-18,28.9
  CelebA,attack=BIM,Madry BIM,ResNet-18,28.7
  CelebA,attack=PGD,Madry BIM,ResNet-18,28.7
  CelebA,attack=CW,Madry BIM,ResNet-18,32.9
  CelebA,attack=AutoAttack,Madry BIM,ResNet-18,28.7
  CelebA,attack=FGSM,Madry PGD,ResNet-18,29.8
  CelebA,attack=BIM,Madry PGD,ResNet-18,29.5
  CelebA,attack=PGD,Madry PGD,ResNet-18,29.5
  CelebA,attack=CW,Madry PGD,ResNet-18,32.8
  CelebA,attack=AutoAttack,Madry PGD,ResNet-18,29.4
  CelebA,attack=FGSM,Madry CW,ResNet-18,33.8
  CelebA,attack=BIM,Madry CW,ResNet-18,7.5
  CelebA,attack=PGD,Madry CW,ResNet-18,10.4
  CelebA,attack=CW,Madry CW,ResNet-18,38.1
  CelebA,attack=AutoAttack,Madry CW,ResNet-18,6.0
  CelebA,attack=FGSM,TRADES,ResNet-18,15.4
  CelebA,attack=BIM,TRADES,ResNet-18,15.5
  CelebA,attack=PGD,TRADES,ResNet-18,15.5
  CelebA,attack=CW,TRADES,ResNet-18,16.3
  CelebA,attack=AutoAttack,TRADES,ResNet-18,15.5
