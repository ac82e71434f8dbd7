# A crawler of seven servos learns to move forward. docs/crawler.md describes the task, and
# docs/configuration.md lists every option.
task: crawler
gap: slight
seed: 1
strategy: adaptive
budget: 45m
generations: 30  # Of each search on the model.

crawler:
  body_seed: 0  # 0 gives each seed a body of its own.
  # body: bodies/star.xml  # Your own body, in place of a random one.
