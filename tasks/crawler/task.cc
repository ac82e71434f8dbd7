#include "tasks/crawler/task.h"

#include <absl/strings/str_format.h>

#include <cmath>
#include <numbers>
#include <utility>

#include "tasks/crawler/model.h"
#include "tasks/crawler/play.h"
#include "tasks/crawler/simulated_robot.h"
#include "tasks/crawler/sketch.h"
#include "tasks/crawler/views.h"

namespace punctuate::crawler {
namespace {

// True fitness puts the robot down facing away from the start at each eighth of a turn, at these
// shares of the cable's length, and runs two trials from each place.
constexpr double kTestDistances[] = {0, 0.4, 0.1, 0.3, 0.2, 0.1, 0.3, 0.2};
constexpr int kTestTrials = 2;

// It reads no traces, because contacts make their likelihood too rough to use.
class CrawlerTask : public Task {
 public:
  CrawlerTask(v1::Crawler rules, std::shared_ptr<const Body> body, Gap gap)
      : rules_(std::move(rules)), body_(std::move(body)), gap_(std::move(gap)) {}

  std::unique_ptr<World> MakeModel(bool robot_is_simulated) const override {
    return crawler::MakeModel(rules_, body_, robot_is_simulated ? gap_.model : rules_.robot());
  }

  std::unique_ptr<World> MakeSimulatedRobot() const override {
    return crawler::MakeSimulatedRobot(rules_, body_, gap_);
  }

  absl::StatusOr<double> TrueFitness(const v1::Controller& controller,
                                     const std::string& /*robot_state*/,
                                     std::optional<uint64_t> /*seed*/,
                                     std::stop_token stop) const override {
    ASSIGN_OR_RETURN(const Tree program, ParseTree(Language(), controller.program()));
    const Schedule schedule = MakeSchedule(rules_, program);
    Physics physics(*body_, rules_.robot(), gap_.room);
    constexpr int kPlaces = std::size(kTestDistances);
    double total = 0;
    for (int place = 0; place < kPlaces; ++place) {
      const double heading = 2 * std::numbers::pi * place / kPlaces;
      const double distance = kTestDistances[place] * rules_.simulation().cable_length();
      physics.Place({distance * std::cos(heading), distance * std::sin(heading), heading});
      for (int trial = 0; trial < kTestTrials; ++trial) {
        if (stop.stop_requested()) return absl::CancelledError("stopped");
        v1::Episode episode;
        const std::optional<Travel> measured = Play(schedule, false, physics, &episode);
        if (!measured) return kBlownUpScore;
        total += Fitness(schedule, *measured);
      }
    }
    return total / (kPlaces * kTestTrials);
  }

  absl::StatusOr<std::string> TrueRobotKey(const std::string& /*robot_state*/) const override {
    const v1::CrawlerRobot& robot = rules_.robot();
    return absl::StrFormat("%s | %g %g %g | %g %g %g %g", DescribeTask(rules_).rules(),
                           robot.friction(), robot.servo_torque(), robot.servo_speed(),
                           gap_.room.grain, gap_.room.cable_length, gap_.room.cable_twist,
                           rules_.simulation().time_step());
  }

  const TaskViews* views() const override { return &views_; }
  const ArduinoExport* arduino_export() const override { return &sketch_; }
  std::string Explain(const v1::Controller& controller) const override {
    return GaitTable(rules_, controller);
  }

 private:
  const v1::Crawler rules_;
  const std::shared_ptr<const Body> body_;
  const Gap gap_;
  const Views views_{rules_, *body_};
  const Sketch sketch_{rules_};
};

}  // namespace

absl::StatusOr<std::unique_ptr<Task>> MakeTask(const v1::Experiment& experiment) {
  v1::Crawler rules = RulesOf(experiment);
  ASSIGN_OR_RETURN(Gap gap, MakeGap(experiment.gap(), rules, experiment.seed()));
  ASSIGN_OR_RETURN(std::shared_ptr<const Body> body, MakeBody(rules));
  return std::make_unique<CrawlerTask>(std::move(rules), std::move(body), std::move(gap));
}

}  // namespace punctuate::crawler

namespace punctuate {
extern const TaskKind kCrawler = {crawler::kTaskName, crawler::MakeTask};
}
