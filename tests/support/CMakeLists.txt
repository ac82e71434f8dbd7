punctuate_library(test_support SOURCES process.cc scratch.cc DEPS core GTest::gmock rapidcheck)
target_compile_definitions(test_support PRIVATE PUNCTUATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
