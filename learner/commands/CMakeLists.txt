punctuate_program(punctuate
  SOURCES certificates.cc check.cc evaluate.cc experiment_flags.cc keys.cc landscape.cc learn.cc
          main.cc outcome.cc report.cc steer.cc study.cc terminal.cc
  DEPS learner report study OpenSSL::Crypto)
