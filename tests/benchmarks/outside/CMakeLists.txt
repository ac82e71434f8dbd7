# Needs libpagmo-dev, which nothing else does.
find_package(pagmo CONFIG REQUIRED)
punctuate_program(learner-benchmark
  SOURCES learner_benchmark.cc
  DEPS learner test_support Pagmo::pagmo)
