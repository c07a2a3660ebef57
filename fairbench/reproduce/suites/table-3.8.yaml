table: "3.8"
title: Accuracy of each COMPAS feature alone, in each group
defaults: {study: feature_disparity, protocol: thesis, dataset: compas}
runs:
  - handler: none
    repeats: 1
    features: [juv_fel_count, juv_misd_count, juv_other_count, age_cat, c_charge_degree, priors_count]
labels:
  "*": {source: conclusion, percent: true}
  predictive power privileged: {metric: "diagnosis/feature/{feature}/privileged/accuracy"}
  predictive power unprivileged: {metric: "diagnosis/feature/{feature}/unprivileged/accuracy"}
  predictive power difference: {metric: "diagnosis/feature/{feature}/gap/accuracy", signed: true}
  feature=juv_fel_count: {names: {feature: juv_fel_count}}
  feature=juv_misd_count: {names: {feature: juv_misd_count}}
  feature=juv_other_count: {names: {feature: juv_other_count}}
  feature=age_cat: {names: {feature: age_cat}}
  feature=c_charge_degree: {names: {feature: c_charge_degree}}
  feature=priors_count: {names: {feature: priors_count}}
printed: |
  dataset,setting,predictive power privileged,predictive power unprivileged,predictive power difference
  COMPAS,feature=juv_fel_count,61.25,50.02,11.23
  COMPAS,feature=juv_misd_count,62.15,51.68,10.47
  COMPAS,feature=juv_other_count,61.82,53.26,8.56
  COMPAS,feature=age_cat,60.91,54.96,5.95
  COMPAS,feature=c_charge_degree,60.91,55.18,5.73
  COMPAS,feature=priors_count,64.91,60.41,4.50
