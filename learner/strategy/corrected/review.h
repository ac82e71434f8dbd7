// Which controller to try next, and which is champion.
#pragma once

#include <span>

#include "learner/strategy/strategy.h"
#include "punctuate/v1/corrected_learning.pb.h"

namespace punctuate {

using Tries = google::protobuf::RepeatedPtrField<v1::CorrectedLearningState::Try>;

struct Review {
  v1::Controller next;
  v1::CorrectedLearningState::Expectation expected;
  // `next` is worth an episode by the model's account.
  bool promising;
  // The best few on the model, best first.
  std::vector<v1::Controller> leaders;
  // On the model, of commands that stay at rest.
  double idle_score;
  v1::Champion champion;
};

// Rates a search's finalists, the user's starts and the controllers that the robot has run, on the
// fitted model. There must be one. With `shake`, noise is added to the next one.
absl::StatusOr<Review> ReviewCandidates(const Setting& setting,
                                        std::span<const v1::Controller> finalists,
                                        const Tries& tries, bool shake, uint64_t seed,
                                        const Situation& situation, Decision& decision);

}  // namespace punctuate
