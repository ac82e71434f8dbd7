#include "tasks/crawler/model.h"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>

#include "core/parameters.h"
#include "tasks/crawler/episode.h"
#include "tasks/crawler/play.h"

namespace punctuate::crawler {
namespace {

// For each field of CrawlerRobot.
constexpr const char* kPhrases[] = {"grips the carpet with a friction of",
                                    "has servos that stall at", "has servos that turn at"};
// Data sheets and a spring balance leave each of them uncertain by about this share.
constexpr double kUncertainty = 0.3;
// What a step takes for each degree of freedom, roughly, on a 3 GHz core.
constexpr double kSecondsPerFreedom = 0.8e-6;
constexpr double kScreeningSeconds = 3.6;

// A gait repeats itself, so a few executions show what it is worth. They are whole ones, however
// long: a search would learn to exploit a program that is cut short.
Schedule ScreeningSchedule(v1::Crawler rules, const v1::Controller& controller) {
  constexpr double kShare = 0.35;
  const Tree program = *ParseTree(Language(), controller.program());
  const double execution = ToSeconds(Execute(rules, program).end);
  const auto executions = [&](uint32_t most, double seconds) {
    const double whole = std::min<double>(most, seconds / execution);
    return std::min(std::max(static_cast<uint32_t>(kShare * whole), 2U), most);
  };
  rules.set_warm_up_executions(executions(rules.warm_up_executions(), rules.warm_up_time()));
  rules.set_measured_executions(executions(rules.measured_executions(), rules.measured_time()));
  return MakeSchedule(rules, program);
}

v1::WorldDescription DescribeModel(const v1::Crawler& rules, const mjModel& body,
                                   const v1::CrawlerRobot& robot) {
  v1::WorldDescription description = DescribeTask(rules);
  description.set_name("model");
  description.set_simulated(true);
  description.set_deterministic(true);
  description.set_compute_seconds((rules.warm_up_time() + rules.measured_time()) /
                                  body.opt.timestep * body.nv * kSecondsPerFreedom);
  description.set_screening_seconds(kScreeningSeconds);
  AddParameters(robot, &description);
  for (int i = 0; i < description.parameters_size(); ++i) {
    v1::Quantity& parameter = *description.mutable_parameters(i);
    parameter.set_uncertainty(kUncertainty * parameter.value());
    parameter.set_phrase(kPhrases[i]);
  }
  return description;
}

class Model : public EpisodeWorld {
 public:
  Model(const v1::Crawler& rules, std::shared_ptr<const Body> body, const v1::CrawlerRobot& robot)
      : EpisodeWorld(DescribeModel(rules, *body->model, robot), LimitsOf(rules, /*is_model=*/true)),
        rules_(rules),
        body_(std::move(body)),
        robot_(robot),
        physics_(std::cref(*body_), robot, Room()) {}

 private:
  absl::Status PlayEpisode(const EpisodeRequest& request, v1::Episode* episode) override {
    const v1::Trial& trial = *request.trial;
    const Schedule schedule = trial.seconds() == kScreeningSeconds
                                  ? ScreeningSchedule(rules_, trial.controller())
                                  : ScheduleOf(rules_, trial);
    v1::CrawlerRobot robot = robot_;
    SetParameters(request.parameters, &robot);
    Physics& physics = physics_.local();
    physics.SetRobot(robot);
    const auto& start = trial.start();
    physics.Place(start.empty() ? Pose() : Pose{start[0], start[1], start[2]});
    ScorePlay(schedule, Play(schedule, trial.want_trace(), physics, episode), episode);
    return absl::OkStatus();
  }

  const v1::Crawler rules_;
  const std::shared_ptr<const Body> body_;
  const v1::CrawlerRobot robot_;
  tbb::enumerable_thread_specific<Physics> physics_;
};

}  // namespace

std::unique_ptr<World> MakeModel(const v1::Crawler& rules, std::shared_ptr<const Body> body,
                                 const v1::CrawlerRobot& robot) {
  return std::make_unique<Model>(rules, std::move(body), robot);
}

}  // namespace punctuate::crawler
