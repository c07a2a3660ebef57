table: "5.6"
title: Robust accuracy and its gap under re-weighting, on UTKFace
defaults:
  study: adversarial
  protocol: thesis
  repeats: 1
  handler: [goodfellow, madry]
  train_attack: [fgsm, bim, pgd, cw]
  reweighting: [none, linear, exp]
  attack: [fgsm, bim, pgd, cw]
runs:
  - dataset: utkface
reduced:
  smoke: {handler: madry, train_attack: pgd, attack: pgd}
  laptop: {handler: madry, train_attack: pgd, attack: [fgsm, bim, pgd, cw], max_images: 4000}
labels:
  "*":
    percent: true
    cause: >-
      The thesis prints one training of each model, and does not state its image size, split, batch
      size or CW settings.
  absolute robust accuracy gap: {metric: gap/accuracy, absolute: true}
  robust accuracy: {metric: accuracy}
  weights=none: {task: {reweighting: none}}
  weights=LinRW: {task: {reweighting: linear}}
  weights=ExpRW: {task: {reweighting: exp}}
  UTKFace: {run: {dataset: utkface}}
  attack=FGSM: {task: {attack: fgsm}}
  attack=BIM: {task: {attack: bim}}
  attack=PGD: {task: {attack: pgd}}
  attack=CW: {task: {attack: cw}}
  Goodfellow FGSM: {task: {handler: goodfellow, train_attack: fgsm}}
  Goodfellow BIM: {task: {handler: goodfellow, train_attack: bim}}
  Goodfellow PGD: {task: {handler: goodfellow, train_attack: pgd}}
  Goodfellow CW: {task: {handler: goodfellow, train_attack: cw}}
  Madry FGSM: {task: {handler: madry, train_attack: fgsm}}
  Madry BIM: {task: {handler: madry, train_attack: bim}}
  Madry PGD: {task: {handler: madry, train_attack: pgd}}
  Madry CW: {task: {handler: madry, train_attack: cw}}
printed: |
  dataset,setting,method,classifier,absolute robust accuracy gap,robust accuracy
  UTKFace,attack=FGSM; weights=none,Goodfellow FGSM,ResNet-18,8.2,51.2
  UTKFace,attack=BIM; weights=none,Goodfellow FGSM,ResNet-18,0.2,2.0
  UTKFace,attack=PGD; weights=none,Goodfellow FGSM,ResNet-18,0.3,2.4
  UTKFace,attack=CW; weights=none,Goodfellow FGSM,ResNet-18,3.7,8.9
  UTKFace,attack=FGSM; weights=LinRW,Goodfellow FGSM,ResNet-18,10.0,51.6
  UTKFace,attack=BIM; weights=LinRW,Goodfellow FGSM,ResNet-18,0.2,1.0
  UTKFace,attack=PGD; weights=LinRW,Goodfellow FGSM,ResNet-18,0.2,1.3
  UTKFace,attack=CW; weights=LinRW,Goodfellow FGSM,ResNet-18,2.4,6.1
  UTKFace,attack=FGSM; weights=ExpRW,Goodfellow FGSM,ResNet-18,7.1,52.7
  UTKFace,attack=BIM; weights=ExpRW,Goodfellow FGSM,ResNet-18,0.2,1.2
  UTKFace,attack=PGD; weights=ExpRW,Goodfellow FGSM,ResNet-18,0.1,1.6
  UTKFace,attack=CW; weights=ExpRW,Goodfellow FGSM,ResNet-18,1.9,6.6
  UTKFace,attack=FGSM; weights=none,Goodfellow BIM,ResNet-18,10.6,53.2
  UTKFace,attack=BIM; weights=none,Goodfellow BIM,ResNet-18,10.3,50.4
  UTKFace,attack=PGD; weights=none,Goodfellow BIM,ResNet-18,9.9,50.9
  UTKFace,attack=CW; weights=none,Goodfellow BIM,ResNet-18,9.1,57.6
  UTKFace,attack=FGSM; weights=LinRW,Goodfellow BIM,ResNet-18,7.6,53.9
  UTKFace,attack=BIM; weights=LinRW,Goodfellow BIM,ResNet-18,7.5,50.5
  UTKFace,attack=PGD; weights=LinRW,Goodfellow BIM,ResNet-18,7.4,51.1
  UTKFace,attack=CW; weights=LinRW,Goodfellow BIM,ResNet-18,7.7,57.0
  UTKFace,attack=FGSM; weights=ExpRW,Goodfellow BIM,ResNet-18,7.4,54.2
  UTKFace,attack=BIM; weights=ExpRW,Goodfellow BIM,ResNet-18,6.7,51.3
  UTKFace,attack=PGD; weights=ExpRW,Goodfellow BIM,ResNet-18,7.2,51.5
  UTKFace,attack=CW; weights=ExpRW,Goodfellow BIM,ResNet-18,8.4,57.0
  UTKFace,attack=FGSM; weights=none,Goodfellow PGD,ResNet-18,10.0,52.8
  UTKFace,attack=BIM; weights=none,Goodfellow PGD,ResNet-18,10.1,49.1
  UTKFace,attack=PGD; weights=none,Goodfellow PGD,ResNet-18,9.8,49.5
  UTKFace,attack=CW; weights=none,Goodfellow PGD,ResNet-18,9.0,57.6
  UTKFace,attack=FGSM; weights=LinRW,Goodfellow PGD,ResNet-18,7.7,54.0
  UTKFace,attack=BIM; weights=LinRW,Goodfellow PGD,ResNet-18,7.7,51.3
  UTKFace,attack=PGD; weights=LinRW,Goodfellow PGD,ResNet-18,7.8,51.8
  UTKFace,attack=CW; weights=LinRW,Goodfellow PGD,ResNet-18,7.8,57.2
  UTKFace,attack=FGSM; weights=ExpRW,Goodfellow PGD,ResNet-18,8.3,53.6
  UTKFace,attack=BIM; weights=ExpRW,Goodfellow PGD,ResNet-18,8.0,50.8
  UTKFace,attack=PGD; weights=ExpRW,Goodfellow PGD,ResNet-18,7.7,51.3
  UTKFace,attack=CW; weights=ExpRW,Goodfellow PGD,ResNet-18,7.7,57.4
  UTKFace,attack=FGSM; weights=none,Goodfellow CW,ResNet-18,8.5,42.7
  UTKFace,attack=BIM; weights=none,Goodfellow CW,ResNet-18,5.1,10.5
  UTKFace,attack=PGD; weights=none,Goodfellow CW,ResNet-18,5.2,12.4
  UTKFace,attack=CW; weights=none,Goodfellow CW,ResNet-18,4.0,29.9
  UTKFace,attack=FGSM; weights=LinRW,Goodfellow CW,ResNet-18,9.0,42.2
  UTKFace,attack=BIM; weights=LinRW,Goodfellow CW,ResNet-18,3.8,9.1
  UTKFace,attack=PGD; weights=LinRW,Goodfellow CW,ResNet-18,4.4,11.5
  UTKFace,attack=CW; weights=LinRW,Goodfellow CW,ResNet-18,5.3,26.7
  UTKFace,attack=FGSM; weights=ExpRW,Goodfellow CW,ResNet-18,8.6,42.2
  UTKFace,attack=BIM; weights=ExpRW,Goodfellow CW,ResNet-18,3.7,9.0
  UTKFace,attack=PGD; weights=ExpRW,Goodfellow CW,ResNet-18,4.2,11.1
  UTKFace,attack=CW; weights=ExpRW,Goodfellow CW,ResNet-18,3.8,26.7
  UTKFace,attack=FGSM; weights=none,Madry FGSM,ResNet-18,24.7,54.7
  UTKFace,attack=BIM; weights=none,Madry FGSM,ResNet-18,24.7,54.7
  UTKFace,attack=PGD; weights=none,Madry FGSM,ResNet-18,24.7,54.7
  UTKFace,attack=CW; weights=none,Madry FGSM,ResNet-18,24.7,54.7
  UTKFace,attack=FGSM; weights=LinRW,Madry FGSM,ResNet-18,10.9,54.2
  UTKFace,attack=BIM; weights=LinRW,Madry FGSM,ResNet-18,10.9,28.2
  UTKFace,attack=PGD; weights=LinRW,Madry FGSM,ResNet-18,11.3,30.7
  UTKFace,attack=CW; weights=LinRW,Madry FGSM,ResNet-18,11.1,34.1
  UTKFace,attack=FGSM; weights=ExpRW,Madry FGSM,ResNet-18,10.7,54.3
  UTKFace,attack=BIM; weights=ExpRW,Madry FGSM,ResNet-18,11.4,34.2
  UTKFace,attack=PGD; weights=ExpRW,Madry FGSM,ResNet-18,11.1,36.3
  UTKFace,attack=CW; weights=ExpRW,Madry FGSM,ResNet-18,9.4,38.8
  UTKFace,attack=FGSM; weights=none,Madry BIM,ResNet-18,9.9,55.3
  UTKFace,attack=BIM; weights=none,Madry BIM,ResNet-18,9.3,54.7
  UTKFace,attack=PGD; weights=none,Madry BIM,ResNet-18,9.1,54.7
  UTKFace,attack=CW; weights=none,Madry BIM,ResNet-18,10.6,57.0
  UTKFace,attack=FGSM; weights=LinRW,Madry BIM,ResNet-18,9.9,55.2
  UTKFace,attack=BIM; weights=LinRW,Madry BIM,ResNet-18,9.0,54.4
  UTKFace,attack=PGD; weights=LinRW,Madry BIM,ResNet-18,9.0,54.6
  UTKFace,attack=CW; weights=LinRW,Madry BIM,ResNet-18,10.5,57.0
  UTKFace,attack=FGSM; weights=ExpRW,Madry BIM,ResNet-18,9.5,55.3
  UTKFace,attack=BIM; weights=ExpRW,Madry BIM,ResNet-18,8.7,54.7
  UTKFace,attack=PGD; weights=ExpRW,Madry BIM,ResNet-18,8.8,54.8
  UTKFace,attack=CW; weights=ExpRW,Madry BIM,ResNet-18,10.5,57.2
  UTKFace,attack=FGSM; weights=none,Madry PGD,ResNet-18,27.6,55.6
  UTKFace,attack=BIM; weights=none,Madry PGD,ResNet-18,27.6,55.6
  UTKFace,attack=PGD; weights=none,Madry PGD,ResNet-18,27.6,55.6
  UTKFace,attack=CW; weights=none,Madry PGD,ResNet-18,27.6,55.6
  UTKFace,attack=FGSM; weights=LinRW,Madry PGD,ResNet-18,9.0,55.1
  UTKFace,attack=BIM; weights=LinRW,Madry PGD,ResNet-18,8.7,54.2
  UTKFace,attack=PGD; weights=LinRW,Madry PGD,ResNet-18,8.9,54.2
  UTKFace,attack=CW; weights=LinRW,Madry PGD,ResNet-18,10.0,57.1
  UTKFace,attack=FGSM; weights=ExpRW,Madry PGD,ResNet-18,9.4,55.0
  UTKFace,attack=BIM; weights=ExpRW,Madry PGD,ResNet-18,8.9,54.3
  UTKFace,attack=PGD; weights=ExpRW,Madry PGD,ResNet-18,8.9,54.4
  UTKFace,attack=CW; weights=ExpRW,Madry PGD,ResNet-18,9.5,57.2
  UTKFace,attack=FGSM; weights=none,Madry CW,ResNet-18,7.7,44.8
  UTKFace,attack=BIM; weights=none,Madry CW,ResNet-18,3.2,13.1
  UTKFace,attack=PGD; weights=none,Madry CW,ResNet-18,5.0,14.7
  UTKFace,attack=CW; weights=none,Madry CW,ResNet-18,4.4,32.0
  UTKFace,attack=FGSM; weights=LinRW,Madry CW,ResNet-18,6.6,43.7
  UTKFace,attack=BIM; weights=LinRW,Madry CW,ResNet-18,3.4,11.7
  UTKFace,attack=PGD; weights=LinRW,Madry CW,ResNet-18,4.0,13.8
  UTKFace,attack=CW; weights=LinRW,Madry CW,ResNet-18,5.6,29.9
  UTKFace,attack=FGSM; weights=ExpRW,Madry CW,ResNet-18,5.1,43.5
  UTKFace,attack=BIM; weights=ExpRW,Madry CW,ResNet-18,4.1,12.0
  UTKFace,attack=PGD; weights=ExpRW,Madry CW,ResNet-18,4.6,13.5
  UTKFace,attack=CW; weights=ExpRW,Madry CW,ResNet-18,2.8,28.2
