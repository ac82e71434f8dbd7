#include "tasks/crawler/gaps.h"

#include <algorithm>

#include "core/random.h"
#include "core/registry.h"
#include "punctuate/v1/options.pb.h"

namespace punctuate::crawler {
namespace {

struct GapEntry {
  const char* name;
  // Each of the model's parameters is off by a share between these.
  double least_skew = 0.1;
  double most_skew = 0.3;
  bool drifts = true;
  bool noisy = true;
};

constexpr GapEntry kGaps[] = {
    {.name = "none", .least_skew = 0, .most_skew = 0, .drifts = false, .noisy = false},
    {.name = "steady", .drifts = false},
    {.name = "slight"},
    {.name = "large", .least_skew = 0.25, .most_skew = 0.75},
};

}  // namespace

absl::StatusOr<Gap> MakeGap(const std::string& name, const v1::Crawler& rules, uint64_t seed) {
  ASSIGN_OR_RETURN(const GapEntry* entry, FindByName(kGaps, "gap", name));
  const v1::CrawlerSimulation& simulation = rules.simulation();
  Gap gap{.name = entry->name, .mouse_noise = entry->noisy ? simulation.mouse_noise() : 0};
  if (entry->drifts) {
    gap.room = {simulation.grain(), simulation.cable_length(), simulation.cable_twist()};
  }
  Random random(Derive(seed, "skew"));
  const auto* fields = v1::CrawlerRobot::descriptor();
  const auto* reflection = v1::CrawlerRobot::GetReflection();
  for (int i = 0; i < fields->field_count(); ++i) {
    const v1::Rule& rule = fields->field(i)->options().GetExtension(v1::rule);
    const double sign = random.Sign();
    const double skewed = reflection->GetDouble(rules.robot(), fields->field(i)) *
                          (1 + sign * random.Uniform(entry->least_skew, entry->most_skew));
    reflection->SetDouble(&gap.model, fields->field(i), std::clamp(skewed, rule.min(), rule.max()));
  }
  return gap;
}

}  // namespace punctuate::crawler
