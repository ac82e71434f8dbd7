# Where Fitness Biasing beats the model alone. Each arm changes one setting of the paper's experiment.
# See docs/papers.md.
experiment: ../box_push_paper.yaml
options: {budget: 2000h}  # Never the limit.
gaps: [slight, large, worn, damaged]
seeds: 30
first_seed: 1001
baseline: model_only
oracles:
  - enabled: false

worlds:
  - label: box pushing
    controllers:
      # Forward if the box is seen, else left.
      - {label: by hand, controller: "1000001000001000001000001000001000001000001000001000000000000000"}

arms:
  - label: model_only
    gaps: [none, slight, large, worn, damaged]
    options: {strategy: model_only}
  - label: as published
    gaps: [none, slight, large, worn, damaged]
  - {label: epsilon 0.01, options: {fitness_biasing: {epsilon: 0.01}}}
  - {label: epsilon 2, options: {fitness_biasing: {epsilon: 2}}}
  - {label: every 2, options: {fitness_biasing: {every: 2}}}
  - {label: every 50, options: {fitness_biasing: {every: 50}}}
  - {label: shrunk, options: {strategy: shrunk_biasing}}

  # On the model as on the robot.
  - {label: model_only 2, baseline: model_only 2, options: {strategy: model_only, genetic: {episodes: 2}}}
  - label: 2 episodes
    baseline: model_only 2
    options: {genetic: {episodes: 2}, fitness_biasing: {episodes: 2}}
  - {label: model_only 24, baseline: model_only 24, options: {strategy: model_only, genetic: {episodes: 24}}}
  - label: 24 episodes
    baseline: model_only 24
    options: {genetic: {episodes: 24}, fitness_biasing: {episodes: 24}}

  # Box2D is slow.
  - label: model_only in Box2D
    baseline: model_only in Box2D
    gaps: [physics]
    seeds: 10
    options: {strategy: model_only}
  - {label: as published in Box2D, baseline: model_only in Box2D, gaps: [physics], seeds: 10}
