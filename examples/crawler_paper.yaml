# Dittrich et al.'s experiment: steady-state GP on the robot alone, with Table 1's settings and one
# reference individual after each tournament. docs/crawler.md has what it shows.
task: crawler
strategy: robot_only
generations: 500  # Tournaments of four.
budget: 12h
retest_episodes: 0
tree_gp: {steady_state: true}
references: {pick: 1, every: 4, correct: false, gate: false}
