table: "4.4"
title: Sizes of the real data sets
defaults: {study: missing_values, protocol: thesis, handler: mean, classifier: nb}
runs:
  - {dataset: compas}
  - {dataset: adult}
  - {dataset: folk_income}
  - {dataset: german}
  - {dataset: pima}
  - {dataset: heart}
labels:
  number of samples: {source: data, metric: rows}
  COMPAS: {run: {dataset: compas}}
  Adult: {run: {dataset: adult}}
  FolkIncome: {run: {dataset: folk_income}}
  German: {run: {dataset: german}}
  PIMA: {run: {dataset: pima}}
  Heart: {run: {dataset: heart}}
printed: |
  dataset,number of samples
  COMPAS,5278
  Adult,48842
  FolkIncome,196604
  German,1000
  PIMA,768
  Heart,70000
