# Debian describes it to pkg-config alone, and conda-forge to CMake alone.
find_package(httplib CONFIG QUIET GLOBAL)
if(NOT httplib_FOUND)
  pkg_check_modules(httplib REQUIRED IMPORTED_TARGET GLOBAL cpp-httplib)
  add_library(httplib::httplib ALIAS PkgConfig::httplib)
endif()
find_file(CHART_JS chart.min.js PATH_SUFFIXES share/javascript/chart.js
          PATHS node_modules/chart.js/dist REQUIRED)

# A library of its own, so that editing the page compiles nothing else.
file(GLOB texts CONFIGURE_DEPENDS web/*.css web/*.html web/*.js)
set(embedded ${PROJECT_BINARY_DIR}/generated/page_text.cc)
add_custom_command(OUTPUT ${embedded} DEPENDS embed.cmake ${texts} ${CHART_JS}
  COMMAND ${CMAKE_COMMAND} -DCHART_JS=${CHART_JS} -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
punctuate_library(report_texts SOURCES ${embedded})
set_target_properties(report_texts PROPERTIES UNITY_BUILD OFF)

punctuate_embed(policy_player.c)
punctuate_embed(servos.ino)
punctuate_library(report
  SOURCES dashboard.cc episodes.cc history.cc page.cc policy_code.cc replayer.cc row_writer.cc
          run_view.cc sketch.cc study_view.cc tables.cc
  DEPS study report_proto report_texts rig_proto httplib::httplib)
