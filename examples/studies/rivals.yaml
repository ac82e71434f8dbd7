# How much robot time each strategy needs to reach 90% of the oracle. See docs/results.md.
experiment: ../box_push.yaml
options: {retest_episodes: 0}  # The whole budget goes to learning.
gaps: [large, damaged]
budgets: [20m, 20h]
seeds: 15
first_seed: 1001  # Seeds below 1000 were used in tuning.
strategies: [fitness_biasing, coevolved_model, transferability, trial_and_error]
baseline: no robot

worlds:
  - label: box pushing
    controllers:
      # Forward if the box is seen, else left.
      - {label: by hand, controller: "1000001000001000001000001000001000001000001000001000000000000000"}

arms:
  - label: no robot
    options: {strategy: model_only, budget: 0s}
  - label: randomized
    options: {strategy: randomized, budget: 0s}
  - label: adaptive
    budgets: [5m]

oracles:
  - searches: 2
    options: {islands: {effort: 4}}
