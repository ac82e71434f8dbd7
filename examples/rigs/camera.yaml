# The overhead camera, for punctuate-camera. docs/devices.md explains how to set it up.
# Lengths are metres. Measure every one on your own rig.
source: /dev/video0  # Or a name under /dev/v4l/by-id, a stream's URL, or a video file.
width: 1280
height: 720
calibration: lens.yaml  # `punctuate-camera calibrate` writes it, beside this file.
listen: 127.0.0.1:7422

arena_side: 2.4384
dictionary: DICT_5X5_50

# side is that of the black square; height is the marker's above the floor.
robot:
  id: 1
  side: 0.12
  height: 0.22  # On the deck of the robot in docs/hardware.md.
box:
  id: 2
  side: 0.15
  height: 0.1016

# Four markers beside the walls, level with their tops: first_id at the top left, then clockwise.
corners:
  first_id: 10
  side: 0.15
  height: 0.3
  span_x: 2.7  # From centre to centre.
  span_y: 2.1
