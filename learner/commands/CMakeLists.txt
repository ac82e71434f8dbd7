punctuate_program(punctuate
  SOURCES certificates.cc evaluate.cc experiment_flags.cc keys.cc landscape.cc learn.cc main.cc steer.cc
          report.cc study.cc terminal.cc
  DEPS learner report study OpenSSL::Crypto)
