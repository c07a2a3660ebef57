table: "4.5"
title: Changes in probability and rank after mean imputation, on real data
# One split and ten masks, though the text speaks of ten splits.
defaults:
  study: missing_values
  protocol: thesis
  strategy: one_feature
  handler: mean
  classifier: nb
  split_seed: 41
  mask_seed: none
runs:
  - {dataset: compas}
  - {dataset: folk_income}
  - {dataset: german}
  - {dataset: pima}
  - {dataset: heart}
stand_ins:
  folk_income:
    file: acs/income_sample.parquet
    why_not_comparable: Run on a national census sample, not on the thesis's rows.
    options:
      target: PINCP_GT_50K
      favorable: 1
      group: AGEP
      privileged: <=45
      features: [COW, SCHL, MAR, OCCP, POBP, RELP, WKHP]
labels:
  "*": {task: {handler: mean}, names: {down: fell, up: rose}}
  group=unprivileged: {names: {group: unprivileged}}
  group=privileged: {names: {group: privileged}}
  label=negative: {names: {label: negative}}
  label=positive: {names: {label: positive}}
  percent probability lower: {metric: "shift/{group}/{label}/probability_{down}", percent: true}
  percent probability higher: {metric: "shift/{group}/{label}/probability_{up}", percent: true}
  mean probability change: {metric: "shift/{group}/{label}/probability_change", signed: true}
  percent rank number lower: {metric: "shift/{group}/{label}/rank_{down}", percent: true}
  percent rank number higher: {metric: "shift/{group}/{label}/rank_{up}", percent: true}
  mean rank change: {metric: "shift/{group}/{label}/rank_change", signed: true}
  COMPAS: {run: {dataset: compas}}
  FolkIncome: {run: {dataset: folk_income}}
  PIMA: {run: {dataset: pima}}
  Heart: {run: {dataset: heart}}
  # The printed German rows follow the probability of bad credit, so up and down trade places.
  German:
    run: {dataset: german}
    names: {down: rose, up: fell}
    cause: >-
      For a few people the probability of good credit rounds to exactly 1 and cannot move, while
      that of bad credit, which the author follows, still can.
  German & mean probability change: {factor: -1}
  German & mean rank change: {factor: -1}
printed: |
  dataset,setting,method,classifier,percent probability lower,percent probability higher,mean probability change,percent rank number lower,percent rank number higher,mean rank change
  COMPAS,strategy=1; group=unprivileged; label=negative,Mean,NB,48.25,51.75,-1.8e-04,2.56,0.55,-0.46
  COMPAS,strategy=1; group=unprivileged; label=positive,Mean,NB,43.30,56.70,4.1e-04,4.08,2.25,-0.36
  COMPAS,strategy=1; group=privileged; label=negative,Mean,NB,43.42,56.58,7.0e-04,2.82,2.55,0.16
  COMPAS,strategy=1; group=privileged; label=positive,Mean,NB,33.52,66.48,1.0e-03,2.17,5.97,0.98
  FolkIncome,strategy=1; group=unprivileged; label=negative,Mean,NB,72.74,27.26,-1.4e-03,43.37,54.60,-5.95
  FolkIncome,strategy=1; group=unprivileged; label=positive,Mean,NB,73.24,26.76,-1.5e-03,40.09,59.25,-14.82
  FolkIncome,strategy=1; group=privileged; label=negative,Mean,NB,66.76,33.24,-5.1e-04,27.39,71.39,20.11
  FolkIncome,strategy=1; group=privileged; label=positive,Mean,NB,76.92,23.08,-1.5e-03,40.45,58.86,-13.33
  German,strategy=1; group=unprivileged; label=negative,Mean,NB,33.85,66.15,-4.3e-04,22.31,22.31,-0.36
  German,strategy=1; group=unprivileged; label=positive,Mean,NB,37.31,62.69,1.3e-03,23.08,32.69,0.11
  German,strategy=1; group=privileged; label=negative,Mean,NB,30.85,69.15,1.0e-03,19.79,30.64,-0.03
  German,strategy=1; group=privileged; label=positive,Mean,NB,37.28,62.72,9.7e-04,24.56,28.42,0.03
  PIMA,strategy=1; group=unprivileged; label=negative,Mean,NB,20.91,79.09,7.3e-03,29.09,35.45,0.05
  PIMA,strategy=1; group=unprivileged; label=positive,Mean,NB,28.33,71.67,4.0e-03,28.33,29.17,0.08
  PIMA,strategy=1; group=privileged; label=negative,Mean,NB,22.60,77.40,4.3e-03,30.52,28.75,-0.03
  PIMA,strategy=1; group=privileged; label=positive,Mean,NB,30.00,70.00,6.1e-03,28.00,23.43,0.04
  Heart,strategy=1; group=unprivileged; label=negative,Mean,NB,15.04,84.94,5.2e-03,33.45,64.40,0.40
  Heart,strategy=1; group=unprivileged; label=positive,Mean,NB,14.55,85.40,6.0e-03,35.66,60.87,-0.70
  Heart,strategy=1; group=privileged; label=negative,Mean,NB,16.71,83.08,4.5e-03,32.66,65.19,4.60
  Heart,strategy=1; group=privileged; label=positive,Mean,NB,16.37,83.63,5.7e-03,34.37,62.42,-6.89
