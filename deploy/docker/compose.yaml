# A learner, and the virtual colony as its robot. docs/operations.md tells how to use it.
name: punctuate

x-confined: &confined
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  # The services and the dashboard listen on loopback, which must be the host's to be reached.
  network_mode: host
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  # The colony, the camera service and the executor share a pseudo-terminal, and so a container.
  robot:
    <<: *confined
    command: [punctuate-virtual-lab, --serve, "7421"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/7421"]
      interval: 5s
      start_period: 30s

  learner:
    <<: *confined
    command: [punctuate-keep-learning, /usr/share/punctuate/examples/colony.yaml, colony.run,
              --robot, "7421"]
    # Compose cannot tell bad input from a crash.
    restart: on-failure:5
    depends_on:
      robot: {condition: service_healthy}
    volumes: ["runs:/runs"]

volumes:
  runs:
