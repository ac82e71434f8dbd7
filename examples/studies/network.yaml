# The network on the robots in Box2D. See docs/results.md.
experiment: ../box_push_network.yaml
gaps: [physics, physics_damaged]
seeds: 8
first_seed: 1001  # Seeds below 1000 were used in tuning.
baseline: no robot

arms:
  - label: no robot
    options: {strategy: model_only, budget: 0s}
  - label: adaptive

# A search in Box2D would take days, so the oracle is the best champion.
oracles:
  - {searches: 0, champions: 4, choosing: 2, measuring: 4}
