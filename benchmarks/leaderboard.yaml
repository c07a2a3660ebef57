# The README's leaderboard. From the root of the repository:
#   fairbench run --suite benchmarks/leaderboard.yaml
#   fairbench leaderboard --study missing_values
defaults:
  study: missing_values
  handler: [drop, mean, median, hot_deck, indicator, group_mean, mice, "examples.own_imputer:Midhinge"]
  classifier: [nb, logistic]
  test_missing: true
  repeats: 10
  consistency_neighbors: 0
runs:
  - dataset: [adult, bank, compas, german, heart, pima]
