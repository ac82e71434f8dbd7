add_library(evdev_stand_in MODULE)
punctuate_configure_target(evdev_stand_in SOURCES evdev_stand_in.cc DEPS ${CMAKE_DL_LIBS})

punctuate_test(crawler_test
  SOURCES body_test.cc emulated_board.cc emulated_crawler.cc emulated_mouse.cc hardware_test.cc
          interpreter_test.cc runs_test.cc worlds_test.cc
  DEPS core_clock learner overhead_renderer pseudo_port
  PROGRAMS evdev_stand_in punctuate punctuate-camera punctuate-executor)
target_compile_definitions(crawler_test PRIVATE EVDEV_STAND_IN="$<TARGET_FILE:evdev_stand_in>")

punctuate_program(crawler-benchmark SOURCES crawler_benchmark.cc DEPS crawler)
