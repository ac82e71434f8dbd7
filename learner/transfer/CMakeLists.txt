punctuate_library(transfer
  SOURCES adaptive.cc adaptive/bias.cc adaptive/candidates.cc adaptive/fit.cc adaptive/replay_evidence.cc
          adaptive/visit.cc adaptive/monitor.cc adaptive/posterior.cc
          adaptive/probes.cc adaptive/score_evidence.cc
          behaviour.cc controls.cc evolution.cc fitness_biasing.cc gaussian_process.cc retest.cc strategies.cc
          coevolved_model.cc randomized.cc robot_tests.cc transferability.cc trial_and_error.cc
  landscape.cc references.cc references/rounds.cc references/track.cc
  DEPS search Eigen3::Eigen)
