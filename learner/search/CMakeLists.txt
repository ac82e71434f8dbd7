punctuate_library(search
  SOURCES cma.cc genetic.cc genome.cc islands.cc searches.cc
          tree_gp.cc trees.cc
  DEPS core experiment_proto run_proto state_proto)
