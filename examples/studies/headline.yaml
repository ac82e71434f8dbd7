# The default strategy on rule tables, against no robot, a hand-written rule and the paper's methods.
# See docs/results.md.
experiment: ../box_push.yaml
options: {retest_episodes: 0}
gaps: [slight, large, worn, damaged]
seeds: 30
first_seed: 1001  # Seeds below 1000 were used in tuning.
baseline: no robot

worlds:
  - label: box pushing
    controllers:
      # Forward if the box is seen, else left.
      - {label: by hand, controller: "1000001000001000001000001000001000001000001000001000000000000000"}

arms:
  - label: no robot
    gaps: [slight, large, worn, damaged, physics, breaks, battery]
    options: {strategy: model_only, budget: 0s}
  - label: adaptive
    gaps: [slight, large, worn, damaged, physics]
    options: {budget: 20m}
  # The robot breaks at 30 minutes, so this is 20 minutes later.
  - label: adaptive 50 min
    gaps: [breaks, battery]
    options: {budget: 50m}
  # As in box_push_paper.yaml, but on this task, with its wall clearance.
  - label: paper fitness_biasing
    baseline: adaptive
    options:
      strategy: fitness_biasing
      search: genetic
      generations: 200
      budget: 200h
      fitness_biasing: {every: 10, individuals: 0, episodes: 6, epsilon: 0.5}
      box_push: {simulation: {reset_time: 0s, charge_whole_episodes: true}}
  - label: paper robot_only
    baseline: adaptive
    options:
      strategy: robot_only
      search: genetic
      generations: 200
      budget: 2000h
      box_push: {simulation: {reset_time: 0s, charge_whole_episodes: true}}

oracles:
  - searches: 2
    options: {islands: {effort: 4}}
  # These two robots are slow to simulate, so their oracles are the best champions.
  - {gaps: [battery], searches: 0}
  - {gaps: [physics], searches: 0, champions: 6, choosing: 2, measuring: 6}
