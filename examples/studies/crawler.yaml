# The default strategy against the paper's GP on the robot. Each seed has a body of its own. See
# docs/results.md.
experiment: ../crawler.yaml
options: {retest_episodes: 0, references: {pick: 0}}
seeds: 15
first_seed: 1001  # Seeds below 1000 were used in tuning.
baseline: paper GP

arms:
  # 2,000 evaluations.
  - label: paper GP
    options: {strategy: robot_only, generations: 500, budget: 24h, tree_gp: {steady_state: true}}
  - label: no robot
    options: {strategy: model_only, budget: 0s}
  - label: fitness_biasing
    options: {strategy: fitness_biasing, budget: 30m}
  - label: adaptive
    options: {budget: 30m}
  - label: adaptive with references
    baseline: adaptive
    options: {budget: 30m, references: {pick: 2}}

oracles:
  - enabled: false
