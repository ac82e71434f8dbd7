#include "tasks/crawler/stuck.h"

#include <algorithm>

namespace punctuate::crawler {

void Progress::Note(const v1::CrawlerStuck& rule, const Schedule& schedule, const Travel& whole,
                    const Travel& measured) {
  // Less than this is a mouse's own error, so a robot that has never moved is stuck too.
  constexpr double kStandstill = 0.001;
  forward += whole.forward;
  if (ServoTravel(schedule) == 0) return;
  const double speed = measured.forward / schedule.MeasuredSeconds();
  best_speed = std::max(best_speed, speed);
  poor_in_a_row = speed < std::max(rule.share() * best_speed, kStandstill) ? poor_in_a_row + 1 : 0;
}

bool Progress::IsStuck(const v1::CrawlerStuck& rule) const {
  return poor_in_a_row >= rule.patience() ||
         (poor_in_a_row >= rule.trials() && forward >= rule.least_travel());
}

}  // namespace punctuate::crawler
