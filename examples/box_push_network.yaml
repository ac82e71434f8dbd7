# Box pushing by a small network that sees the camera's poses as well as the sonars.
task: box_push
gap: physics
budget: 20m

box_push:
  controller: network

controller:
  hidden_units: 8
  computing: 30s

cma:
  episodes: 24  # Enough to tell networks apart that seldom fail.
