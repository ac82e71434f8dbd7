# The experiment of Parker and O'Connor. curves.csv holds the data of their Figures 5 and 6.
# They made five runs of each method: add --set seeds=5.
experiment: ../box_push_paper.yaml
seeds: 100
baseline: fitness_biasing
oracles:
  - enabled: false

worlds:
  - label: box pushing
    controllers:
      # Forward if the box is seen, else left.
      - {label: by hand, controller: "1000001000001000001000001000001000001000001000001000000000000000"}

arms:
  # Figure 5, by generation.
  - label: robot_only
    options: {strategy: robot_only}
    curve_every: 10
  - label: model_only
    options: {strategy: model_only, budget: 0s}
    curve_every: 10
  - label: fitness_biasing
    options: {budget: 200h}
    curve_every: 10

  # Figure 6 sets this beside fitness_biasing, by trials on the robot.
  - label: robot_only 200 h
    options: {strategy: robot_only, budget: 200h}
    curve_every: 2

  # Punctuate's variant.
  - label: shrunk_biasing
    options: {strategy: shrunk_biasing, budget: 200h}

  # The paper says only that placements are random. Punctuate's box starts in the middle section.
  - label: anywhere robot_only
    seeds: 20
    baseline: anywhere fitness_biasing
    options: {strategy: robot_only, box_push: {placement: anywhere}}
  - label: anywhere model_only
    seeds: 20
    baseline: anywhere fitness_biasing
    options: {strategy: model_only, budget: 0s, box_push: {placement: anywhere}}
  - label: anywhere fitness_biasing
    seeds: 20
    baseline: anywhere fitness_biasing
    options: {budget: 200h, box_push: {placement: anywhere}}
  - label: anywhere robot_only 200 h
    seeds: 20
    baseline: anywhere fitness_biasing
    options: {strategy: robot_only, budget: 200h, box_push: {placement: anywhere}}
