#pragma once

#include <optional>

#include "learner/strategy/adaptive/bias.h"
#include "learner/strategy/evolution.h"
#include "punctuate/v1/adaptive.pb.h"

namespace punctuate {

// One search at a time on the fitted model, across its ensemble and corrected by the bias.
class ModelSearch {
 public:
  // `setting` must outlive it.
  explicit ModelSearch(const Setting& setting) : setting_(setting) {}

  // `effort` is a share of a full search's. Each `number` gives another random stream. `start` is
  // a controller's text, which replaces the experiment's own starts, or empty.
  absl::Status Start(double effort, uint32_t number, const std::string& start);
  bool running() const { return evolution_.has_value(); }

  struct Progress {
    v1::Controller best;
    // Of the generation, on the model.
    double median_fitness = 0;
    // Controllers worth rating at length, at a few stages of the search and at its end.
    std::vector<v1::Controller> finalists;
  };
  // Runs the run's generation of this `number`, and adds its record to the decision. A failure
  // changes nothing.
  absl::StatusOr<Progress> Step(const v1::FittedModel& fitted, const Bias& bias, uint32_t number,
                                const Situation& situation, Decision& decision);

  v1::ModelSearchState Save() const;
  // `number` is that of the search in progress. Returns false if `state` is damaged.
  bool Restore(const v1::ModelSearchState& state, uint32_t number);

 private:
  const Setting& setting_;
  double effort_ = 0;
  std::string start_;
  uint32_t generations_ = 0;
  std::optional<Evolution> evolution_;
};

}  // namespace punctuate
