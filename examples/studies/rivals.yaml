# How much robot time each strategy needs to reach 90% of the oracle. See docs/results.md.
experiment: ../box_push.yaml
options: {retest_episodes: 0}  # The whole budget goes to learning.
gaps: [large, damaged]
budgets: [5m, 10m, 20m, 2h, 20h]
seeds: 30
first_seed: 1001  # Seeds below 1000 were used in tuning.
strategies: [fitness_biasing, coevolved_model, transferability, trial_and_error]
baseline: no robot

arms:
  - label: no robot
    options: {strategy: model_only, budget: 0s}
  - label: randomized
    options: {strategy: randomized, budget: 0s}
  - label: adaptive
    budgets: [5m, 10m]

oracles:
  - searches: 2
    options: {islands: {effort: 4}}
