find_package(benchmark CONFIG REQUIRED)
find_library(ENKI_LIBRARY enki REQUIRED)
punctuate_program(model-benchmark
  SOURCES enki_peer.cc model_benchmark.cc
  DEPS tasks run_proto test_support benchmark::benchmark ${ENKI_LIBRARY})
add_dependencies(model-benchmark punctuate)
punctuate_program(model-agreement SOURCES agreement.cc DEPS tasks test_support)
