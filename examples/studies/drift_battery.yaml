# References and the gate against neither, at equal robot time, on a box pusher whose battery sags
# over two hours. See docs/strategies.md.
experiment: ../box_push.yaml
options: {retest_episodes: 0}
gaps: [battery]
budgets: [4h]
seeds: 6
first_seed: 1001  # Seeds below 1000 were used in tuning.

arms:
  - label: biasing
    options:
      strategy: fitness_biasing
      fitness_biasing: &small {every: 5, individuals: 4, episodes: 3}
      references: {pick: 0}
  - label: biasing with references
    baseline: biasing
    options: {strategy: fitness_biasing, fitness_biasing: *small, references: {pick: 2}}
  - label: adaptive
    budgets: [2h]
    options: {references: {pick: 0}}
  - label: adaptive with references
    baseline: adaptive
    budgets: [2h]
    options: {references: {pick: 2}}

oracles:
  - enabled: false
