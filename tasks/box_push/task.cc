#include "tasks/box_push/task.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/text_format.h>

#include "core/config.h"
#include "core/config_writer.h"
#include "core/evaluation.h"
#include "core/model/policy_options.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/pilot.h"
#include "tasks/box_push/simulated_robot.h"
#include "tasks/box_push/sketch.h"
#include "tasks/box_push/trace_evidence.h"
#include "tasks/box_push/views.h"

namespace punctuate::box_push {
namespace {

// In a key, an option that is not set has its earlier value, and not today's default.
v1::BoxPushRobot WithoutEarlierValues(v1::BoxPushRobot robot) {
  v1::BoxPushRobot earlier;
  FillEarlierValues(&earlier);
  const auto* reflection = v1::BoxPushRobot::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> changed;
  reflection->ListFields(earlier, &changed);
  for (const auto* field : changed) {
    const double value = reflection->GetDouble(robot, field);
    reflection->SetDouble(&robot, field, value);
    if (value == reflection->GetDouble(earlier, field)) reflection->ClearField(&robot, field);
  }
  return robot;
}

class BoxPushTask : public Task {
 public:
  BoxPushTask(const v1::Experiment& experiment, const Arena& arena, Gap gap, v1::Policy form)
      : options_(experiment.GetExtension(v1::box_push)),
        seed_(experiment.seed()),
        arena_(arena),
        gap_(std::move(gap)),
        form_(std::move(form)) {
    if (gap_.rigid_bodies && options_.simulation().square_in_physics()) {
      robots_arena_.round_robot = false;
    }
  }

  std::unique_ptr<World> MakeModel(bool robot_is_simulated) const override {
    const v1::BoxPushRobot& robot = robot_is_simulated ? gap_.model : options_.robot();
    v1::WorldDescription description = DescribeTask(arena_);
    description.set_name("model");
    description.set_simulated(true);
    // An episode of a good network ends in about half its time.
    const double tick_seconds = 5e-9 + 1.5e-11 * static_cast<double>(NumbersOf(form_).size());
    description.set_compute_seconds(tick_seconds * arena_.episode_ticks);
    if (arena_.networks) *description.mutable_encoding()->mutable_policy()->mutable_form() = form_;
    DescribeParameters(arena_, robot, &description);
    return std::make_unique<Simulator>(arena_, *MakeAbilities(arena_, robot), RunKernel,
                                       std::move(description));
  }

  std::unique_ptr<World> MakeSimulatedRobot() const override {
    return std::make_unique<SimulatedRobot>(robots_arena_, gap_, options_.simulation());
  }

  std::unique_ptr<Evidence> ReadTraces(std::span<const v1::Episode> episodes) const override {
    return MakeTraceEvidence(arena_, episodes);
  }

  absl::StatusOr<double> TrueFitness(const v1::Controller& controller,
                                     const std::string& robot_state, std::optional<uint64_t> seed,
                                     std::stop_token stop) const override {
    ASSIGN_OR_RETURN(const int64_t milliseconds, ReadClock(robot_state));
    const std::vector<double> times = gap_.TestTimes(static_cast<double>(milliseconds) / 1000);
    // A standard error of at most 0.04 of 6, or 0.07 in Box2D, which is far slower.
    const size_t episodes = (gap_.rigid_bodies ? 2000 : 6000) / times.size();
    v1::Batch batch;
    v1::Trial& trial = *batch.add_trials();
    *trial.mutable_controller() = controller;
    trial.set_seed(Derive(seed.value_or(seed_), "true fitness"));
    trial.set_episodes(episodes);
    double total = 0;
    for (const double time : times) {
      Simulator robot(robots_arena_, *MakeAbilities(arena_, gap_.RobotAt(time)), PhysicsOf(gap_),
                      DescribeTask(arena_));
      ASSIGN_OR_RETURN(const std::vector<Evaluation> evaluations, Evaluate(robot, batch, stop));
      total += evaluations[0].fitness;
      trial.set_first_episode(trial.first_episode() + episodes);
    }
    return total / static_cast<double>(times.size());
  }

  absl::StatusOr<std::string> TrueRobotKey(const std::string& robot_state) const override {
    ASSIGN_OR_RETURN(const int64_t milliseconds, ReadClock(robot_state));
    std::string key = DescribeTask(arena_).rules() + (gap_.rigid_bodies ? " Box2D" : "");
    // What a key leaves out is as in format 1: a disc at smooth walls, or a square in Box2D.
    if (robots_arena_.round_robot == gap_.rigid_bodies) {
      absl::StrAppend(&key, robots_arena_.round_robot ? " round" : " square");
    }
    if (arena_.wall_friction > 0) absl::StrAppend(&key, " walls ", arena_.wall_friction);
    if (!arena_.ellipsoid && !gap_.rigid_bodies) absl::StrAppend(&key, " exact pushing");
    if (arena_.networks) {
      const Sight& sight = arena_.sight;
      absl::StrAppend(&key, " camera ", sight.position_noise, " ", sight.heading_noise, " ",
                      sight.dropout_rate);
    }
    for (const double time : gap_.TestTimes(static_cast<double>(milliseconds) / 1000)) {
      // Not DebugString, which newer Protobuf varies from process to process.
      google::protobuf::TextFormat::Printer printer;
      printer.SetSingleLineMode(true);
      std::string robot;
      printer.PrintToString(WithoutEarlierValues(gap_.RobotAt(time)), &robot);
      absl::StrAppend(&key, " | ", absl::StripTrailingAsciiWhitespace(robot));
    }
    return key;
  }

  const TaskViews* views() const override { return &views_; }
  const ArduinoExport* arduino_export() const override {
    return arena_.networks ? nullptr : &sketch_;
  }
  std::string Explain(const v1::Controller& controller) const override {
    return arena_.networks ? "" : RulesTable(controller);
  }

 private:
  const v1::BoxPush options_;
  const uint64_t seed_;
  const Arena arena_;
  // The same, as the simulated robot is in it.
  Arena robots_arena_ = arena_;
  const Gap gap_;
  // Of networks.
  const v1::Policy form_;
  const Views views_{arena_};
  const Sketch sketch_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Task>> MakeTask(const v1::Experiment& experiment) {
  const v1::BoxPush& options = experiment.GetExtension(v1::box_push);
  ASSIGN_OR_RETURN(const Arena arena, MakeArena(options));
  ASSIGN_OR_RETURN(Gap gap, MakeGap(experiment.gap(), options, experiment.seed()));
  RETURN_IF_ERROR(MakeAbilities(arena, options.robot()).status());
  RETURN_IF_ERROR(MakeAbilities(arena, gap.model).status());
  v1::Policy form;
  if (arena.networks) {
    if (experiment.controller().form() == v1::ControllerOptions::OSCILLATORS) {
      return BadOption("controller.form", "oscillators",
                       "must be network or linear, since a clock alone cannot find the box");
    }
    ASSIGN_OR_RETURN(form, FormFor(NetworkEncoding(), experiment.controller()));
    if (const absl::Status usable = CheckNetwork(form); !usable.ok()) {
      const char* key =
          experiment.controller().start().empty() ? "controller.hidden_units" : "controller.start";
      return BadOptionStatus(key, absl::StrCat(key, ": ", usable.message()));
    }
  }
  return std::make_unique<BoxPushTask>(experiment, arena, std::move(gap), std::move(form));
}

}  // namespace punctuate::box_push

namespace punctuate {
extern const TaskKind kBoxPush = {box_push::kTaskName, box_push::MakeTask};
}
