find_package(Ceres 2.1 REQUIRED)
punctuate_library(log_reader SOURCES csv_rows.cc log_layout.cc log_reader.cc units.cc
                  DEPS core_model experiment_proto)
# conda-forge has no libcsv, and everything but reading logs works without it.
find_library(CSV_LIBRARY csv)
if(CSV_LIBRARY)
  target_link_libraries(log_reader PRIVATE ${CSV_LIBRARY})
  target_compile_definitions(log_reader PUBLIC PUNCTUATE_HAS_LIBCSV=1)
endif()

punctuate_library(dynamics_fitter
  SOURCES dynamics_fitter.cc findings.cc first_guess.cc forecast.cc least_squares.cc
          observer.cc observer_fit.cc
          parameter_stage.cc path_stage.cc residual_errors.cc residual_form.cc
          residual_stage.cc screening.cc segments.cc
          shooting.cc term_selection.cc term_stage.cc testing.cc trajectory.cc unknowns.cc
  DEPS core_model experiment_proto fit_record_proto TBB::tbb)
target_link_libraries(dynamics_fitter PRIVATE Ceres::ceres)
