# Swinging up Gymnasium's pendulum, in 30 robot episodes. pendulum.sh starts the model and the robot.
task: Pendulum-v1
budget: 5m
generations: 150

cma:
  step: 0.05  # Weights start with a deviation of 1, which saturates few units.
  episodes: 2
