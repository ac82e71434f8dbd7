# Swinging up Gymnasium's pendulum, in 30 robot episodes. pendulum.sh starts the model and the robot.
task: Pendulum-v1
budget: 5m
