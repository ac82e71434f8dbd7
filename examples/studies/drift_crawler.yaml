# References and the gate against neither, at equal robot time, on the crawler. Each seed has a body
# of its own. See docs/strategies.md.
experiment: ../crawler.yaml
options:
  strategy: robot_only
  generations: 100000  # Only the budget ends a run.
  retest_episodes: 0
  tree_gp: {steady_state: true}
budgets: [2h, 4h]
seeds: 30
first_seed: 1001  # Seeds below 1000 were used in tuning.
baseline: neither

arms:
  - {label: neither, options: {references: {pick: 0}}}
  - {label: references and gate, options: {references: {pick: 2}}}

oracles:
  - enabled: false
