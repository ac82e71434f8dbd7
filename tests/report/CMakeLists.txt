punctuate_library(browser SOURCES browser.cc DEPS report test_support)
target_compile_options(browser PRIVATE -O0)

punctuate_test(report_test
  SOURCES body_test.cc dashboard_test.cc export_test.cc progress_test.cc report_test.cc
  DEPS browser
  PROGRAMS punctuate punctuate-executor)
if(PUNCTUATE_COLONY)
  target_sources(report_test PRIVATE sketch_test.cc)
  target_link_libraries(report_test PRIVATE colony)
  target_compile_definitions(report_test PRIVATE PUNCTUATE_ARDUINO_DIR="${ARDUINO_AVR_DIR}"
    PUNCTUATE_PYTHON="${PUNCTUATE_PYTHON}" PUNCTUATE_PYTHON_PACKAGE="${PROJECT_BINARY_DIR}/python")
  add_dependencies(report_test python-package)
endif()

punctuate_program(report_benchmark SOURCES report_benchmark.cc DEPS browser)
target_compile_options(report_benchmark PRIVATE -O0)
add_dependencies(report_benchmark punctuate)
