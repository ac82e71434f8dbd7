# Ten episodes on a simulated crane that its model cannot express. docs/dynamics.md lists the others.
task: rough
budget: 50s
rough:
  robot: crane
