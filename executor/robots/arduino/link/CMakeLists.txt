punctuate_library(arduino_link
  SOURCES board_clock.cc channel.cc encoding.cc serial_board.cc
  DEPS arduino_board_proto serial_port spdlog::spdlog)
