table: "4.1"
title: Changes in probability and rank after imputation, on independent features
defaults: {study: missing_values, protocol: thesis, dataset: synthetic_independent}
runs:
  - {delta_s: [0, -3, 3], handler: mean}
  - {delta_s: -3, handler: [knn, mice]}
labels:
  group=unprivileged: {names: {group: unprivileged}}
  group=privileged: {names: {group: privileged}}
  label=negative: {names: {label: negative}}
  label=positive: {names: {label: positive}}
  percent probability lower: {metric: "shift/{group}/{label}/probability_fell", percent: true}
  percent probability higher: {metric: "shift/{group}/{label}/probability_rose", percent: true}
  mean probability change: {metric: "shift/{group}/{label}/probability_change", signed: true}
  percent rank number lower: {metric: "shift/{group}/{label}/rank_fell", percent: true}
  percent rank number higher: {metric: "shift/{group}/{label}/rank_rose", percent: true}
  mean rank change: {metric: "shift/{group}/{label}/rank_change", signed: true}
  group shift=0: {task: {delta_s: 0}}
  group shift=-3: {task: {delta_s: -3}}
  group shift=3: {task: {delta_s: 3}}
  Mean: {task: {handler: mean}}
  k-NN: {task: {handler: knn}}
  MICE: {task: {handler: mice}}
printed: |
  dataset,setting,method,classifier,percent probability lower,percent probability higher,mean probability change,percent rank number lower,percent rank number higher,mean rank change
  synthetic,group shift=0; group=unprivileged; label=negative,Mean,NB,15.79,84.21,8.4e-03,49.57,50.25,5.85
  synthetic,group shift=0; group=unprivileged; label=positive,Mean,NB,83.73,16.27,-7.5e-03,49.50,50.29,1.38
  synthetic,group shift=0; group=privileged; label=negative,Mean,NB,16.04,83.96,8.1e-03,49.21,50.61,5.26
  synthetic,group shift=0; group=privileged; label=positive,Mean,NB,84.76,15.24,-8.8e-03,51.01,48.84,-12.49
  synthetic,group shift=-3; group=unprivileged; label=negative,Mean,NB,16.54,83.46,1.7e-02,49.71,50.20,4.65
  synthetic,group shift=-3; group=unprivileged; label=positive,Mean,NB,84.49,15.51,-2.4e-03,49.90,49.77,-1.32
  synthetic,group shift=-3; group=privileged; label=negative,Mean,NB,5.57,94.43,1.1e-02,48.68,50.95,8.30
  synthetic,group shift=-3; group=privileged; label=positive,Mean,NB,67.49,32.51,2.6e-04,51.45,48.42,-11.63
  synthetic,group shift=-3; group=unprivileged; label=negative,k-NN,NB,20.86,79.14,1.5e-02,47.52,52.39,11.79
  synthetic,group shift=-3; group=unprivileged; label=positive,k-NN,NB,87.78,12.22,-8.6e-03,48.83,50.94,-10.92
  synthetic,group shift=-3; group=privileged; label=negative,k-NN,NB,7.81,92.19,1.1e-02,46.15,53.49,14.12
  synthetic,group shift=-3; group=privileged; label=positive,k-NN,NB,72.33,27.67,-9.6e-03,49.46,50.45,-14.99
  synthetic,group shift=-3; group=unprivileged; label=negative,MICE,NB,46.77,53.23,2.6e-03,41.71,57.69,-0.77
  synthetic,group shift=-3; group=unprivileged; label=positive,MICE,NB,9.10,90.90,2.2e-03,35.22,62.89,-0.74
  synthetic,group shift=-3; group=privileged; label=negative,MICE,NB,70.07,29.93,5.7e-04,43.70,55.53,0.63
  synthetic,group shift=-3; group=privileged; label=positive,MICE,NB,8.64,91.36,4.8e-03,34.46,64.41,0.88
  synthetic,group shift=3; group=unprivileged; label=negative,Mean,NB,15.03,84.97,2.8e-03,49.08,50.64,7.15
  synthetic,group shift=3; group=unprivileged; label=positive,Mean,NB,82.99,17.01,-1.7e-02,49.14,50.69,3.32
  synthetic,group shift=3; group=privileged; label=negative,Mean,NB,32.57,67.43,-1.1e-03,49.90,50.00,0.92
  synthetic,group shift=3; group=privileged; label=positive,Mean,NB,94.80,5.20,-1.2e-02,50.94,48.84,-11.39
