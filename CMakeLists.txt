cmake_minimum_required(VERSION 3.25)
project(Punctuate VERSION 0.1.0 LANGUAGES C CXX)

option(PUNCTUATE_TESTS "Build the tests and benchmarks" ON)
option(PUNCTUATE_PEERS "Also build the benchmark against pagmo" OFF)
option(PUNCTUATE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# A seed is a run on every processor only if the compiler fuses no arithmetic on its own.
add_compile_options(-ffp-contract=off)
add_link_options(LINKER:--as-needed)

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Protobuf REQUIRED)
find_package(gRPC CONFIG REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(TBB CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)

include(cmake/targets.cmake)

add_subdirectory(proto)
add_subdirectory(core)
add_subdirectory(tasks)
add_subdirectory(executor)
add_subdirectory(learner)
add_subdirectory(camera_service)

if(PUNCTUATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
