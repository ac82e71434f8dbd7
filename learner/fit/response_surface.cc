#include "learner/fit/response_surface.h"

#include <algorithm>

namespace punctuate {
namespace {

// How far the surface is trusted, in steps.
constexpr double kReach = 2;

}  // namespace

ResponseSurface::ResponseSurface(const v1::WorldDescription& model, const Region& region,
                                 const Response& response)
    : centre_(region.centre), at_centre_(response(centre_)) {
  for (int i = 0; i < model.parameters_size(); ++i) {
    const v1::Quantity& parameter = model.parameters(i);
    const double length = region.step * parameter.uncertainty();
    for (const double side : {-1, 1}) {
      std::vector<double> moved = centre_;
      moved[i] = std::clamp(centre_[i] + side * length, parameter.min(), parameter.max());
      Step& step = steps_.emplace_back();
      step.length = moved[i] - centre_[i];
      if (step.length != 0) step.response = response(moved);
    }
  }
}

std::vector<double> ResponseSurface::At(std::span<const double> parameters) const {
  std::vector<double> values = at_centre_;
  for (size_t i = 0; i < centre_.size(); ++i) {
    const double distance = parameters[i] - centre_[i];
    if (distance == 0) continue;
    const Step& step = steps_[2 * i + (distance > 0 ? 1 : 0)];
    if (step.response.empty() || distance / step.length > kReach) return {};
    for (size_t k = 0; k < values.size(); ++k) {
      values[k] += (step.response[k] - at_centre_[k]) * distance / step.length;
    }
  }
  return values;
}

}  // namespace punctuate
