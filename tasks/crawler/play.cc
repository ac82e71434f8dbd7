#include "tasks/crawler/play.h"

#include "tasks/crawler/episode.h"

namespace punctuate::crawler {

std::optional<Travel> Play(const Schedule& schedule, bool want_trace, Physics& physics,
                           v1::Episode* episode) {
  const Microseconds step = ToMicroseconds(physics.model().opt.timestep);
  auto command = schedule.commands.begin();
  std::optional<Travel> warm_up;
  Microseconds next_row = 0;
  for (Microseconds time = 0;; time += step) {
    // Everything happens at the step that is nearest to its time.
    const Microseconds due = time + step / 2;
    for (; command != schedule.commands.end() && command->time <= due; ++command) {
      physics.SetTarget(command->servo, command->angle);
    }
    if (!warm_up && schedule.measured_from <= due) warm_up = physics.travel();
    const bool ended = schedule.end <= due;
    if (want_trace && (next_row <= due || ended)) {
      AppendRow(schedule, {time, physics.travel(), physics.pose(), physics.targets()},
                episode->mutable_trace());
      next_row += kTracePeriod;
    }
    if (warm_up && ended) return physics.travel() - *warm_up;
    physics.Step();
    episode->set_steps(episode->steps() + 1);
    if (physics.BlewUp()) return std::nullopt;
  }
}

void ScorePlay(const Schedule& schedule, const std::optional<Travel>& measured,
               v1::Episode* episode) {
  Score(schedule, measured.value_or(Travel()), episode);
  if (measured) return;
  episode->set_score(kBlownUpScore);
  episode->set_reason("the simulation blew up");
}

}  // namespace punctuate::crawler
