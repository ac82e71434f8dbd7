punctuate_library(browser SOURCES browser.cc DEPS report test_support)
target_compile_options(browser PRIVATE -O0)

punctuate_test(report_test
  SOURCES dashboard_test.cc export_test.cc report_test.cc sketch_test.cc
  DEPS browser colony
  PROGRAMS punctuate punctuate-executor)
target_compile_definitions(report_test PRIVATE PUNCTUATE_ARDUINO_DIR="${ARDUINO_AVR_DIR}")

punctuate_program(report_benchmark SOURCES report_benchmark.cc DEPS browser)
target_compile_options(report_benchmark PRIVATE -O0)
add_dependencies(report_benchmark punctuate)
