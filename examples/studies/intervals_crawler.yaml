# How often adaptive's 95% interval holds the truth on the crawler. Searches are short, to afford more runs.
options: {task: crawler, generations: 8, tree_gp: {population: 20}}
strategies: [adaptive]
gaps: [slight]
budgets: [5m, 20m]
seeds: 8
first_seed: 7001
oracles: [{enabled: false}]
