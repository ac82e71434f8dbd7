# Seven servos on a Pololu Maestro, dragging a mouse. docs/crawler.md tells how to build it.
task: crawler
robot: crawler
listen: 127.0.0.1:7421

crawler:
  board: maestro      # or mini_ssc
  port: /dev/ttyACM0  # A name under /dev/serial/by-id stays the same when you plug in again.
  baud: 9600
  pulse_per_degree: 11
  # help_command: mail -s "The crawler needs relocating" "$USER"

  servos:  # From SETSERVO0 on. Each also takes min_pulse and max_pulse.
    - {channel: 0, centre: 1500, reversed: false}
    - {channel: 1, centre: 1500, reversed: false}
    - {channel: 2, centre: 1500, reversed: false}
    - {channel: 3, centre: 1500, reversed: false}
    - {channel: 4, centre: 1500, reversed: false}
    - {channel: 5, centre: 1500, reversed: false}
    - {channel: 6, centre: 1500, reversed: false}

  odometer: mouse  # or camera
  mouse:
    device: /dev/input/by-id/usb-YOUR_MOUSE-event-mouse
    counts_per_inch: 1000
  camera:
    address: 127.0.0.1:7422
