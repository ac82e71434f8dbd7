#pragma once

#include <functional>
#include <span>
#include <vector>

#include "punctuate/v1/world.pb.h"

namespace punctuate {

// Stands in for a slow, deterministic model near some parameters. It runs the model
// there and a step to either side in each parameter, and adds up the effects of those steps.
class ResponseSurface {
 public:
  // The numbers that the model gives with some parameters, or none if it fails.
  using Response = std::function<std::vector<double>(std::span<const double> parameters)>;

  struct Region {
    std::vector<double> centre;
    // As a share of each parameter's prior uncertainty.
    double step = 1;
  };

  ResponseSurface(const v1::WorldDescription& model, const Region& region,
                  const Response& response);

  // None if the model failed in that direction, or the parameters are too far away to tell.
  std::vector<double> At(std::span<const double> parameters) const;

 private:
  struct Step {
    double length = 0;
    std::vector<double> response;
  };

  std::vector<double> centre_;
  std::vector<double> at_centre_;
  // For each parameter, down and then up.
  std::vector<Step> steps_;
};

}  // namespace punctuate
