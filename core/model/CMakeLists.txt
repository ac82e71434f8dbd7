punctuate_library(core_model
  SOURCES command_path.cc corrected_rollout.cc dynamics.cc policy.cc policy_options.cc
          residual.cc term_residual.cc
  DEPS core corrections_proto dynamics_proto experiment_proto Eigen3::Eigen)
