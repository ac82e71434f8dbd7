punctuate_library(core
  SOURCES config.cc config_value.cc config_writer.cc controller.cc evaluation.cc statistics.cc
          tree.cc
  DEPS world_proto absl::statusor absl::strings absl::str_format absl::time PkgConfig::yaml)
target_include_directories(core SYSTEM PUBLIC ${BOOST_INCLUDE_DIR})
punctuate_library(core_program SOURCES program.cc DEPS core CLI11::CLI11 spdlog::spdlog Threads::Threads)
target_compile_definitions(core_program PRIVATE PUNCTUATE_VERSION="${PROJECT_VERSION}")
punctuate_library(core_database SOURCES database.cc DEPS core PkgConfig::sqlite)
punctuate_library(core_rpc SOURCES rpc.cc tls.cc
  DEPS core health_proto gRPC::grpc++ gRPC::grpc++_reflection OpenSSL::SSL spdlog::spdlog)
punctuate_library(core_clock SOURCES clock.cc colony_port.cc DEPS core)
