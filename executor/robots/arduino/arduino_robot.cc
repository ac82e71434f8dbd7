#include "executor/robots/arduino/arduino_robot.h"

#include <spdlog/spdlog.h>

#include "core/config.h"
#include "executor/robots/arduino/help.h"
#include "executor/robots/arduino/moves.h"
#include "executor/robots/shared/hardware_world.h"
#include "executor/robots/shared/notifier.h"
#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"

namespace punctuate {
namespace arduino {
namespace {

// What outlasts any one learner's lease.
struct RigState {
  std::unique_ptr<Clock> clock;
  std::unique_ptr<Devices> devices;
  Notifier notifier;
  std::optional<HelpRequest> help;
};

v1::WorldDescription DescribeRobot(const v1::ArduinoRig& options, const v1::BoxPush& task,
                                   const Arena& arena) {
  v1::WorldDescription description = box_push::DescribeTask(arena);
  description.set_name(options.colony().empty() ? "Arduino robot"
                                                : "Arduino robot, emulated in the colony");
  description.set_longest_episode_seconds(task.episode_time() + options.reset().time_limit());
  return description;
}

class ArduinoWorld : public HardwareWorld {
 public:
  ArduinoWorld(RigState* state, const v1::BoxPush& task, const Arena& arena)
      : HardwareWorld(DescribeRobot(state->devices->options(), task, arena),
                      box_push::kTrialLimits),
        state_(*state),
        devices_(*state->devices),
        task_(task),
        arena_(arena) {}

 private:
  absl::Status CheckTrial(const v1::Trial& trial) const override {
    return box_push::CheckPlayable(arena_, trial);
  }

  void BringToRest() override { devices_.BringToRest(); }

  absl::Status RunEpisode(const EpisodeRequest& request, const EventSink& sink,
                          const std::stop_token& stop, v1::Episode* episode) override {
    const box_push::Plan plan = box_push::MakePlan(arena_, *request.trial);
    Random random(request.seed);
    const Scene wanted = plan.start ? *plan.start : arena_.Place(random);
    const Reset::Precision precision =
        plan.start ? Reset::Precision::kExact : Reset::Precision::kNear;
    const auto on_the_clock = [&](const auto& work) {
      const double began = devices_.Now();
      auto result = work();
      episode->set_robot_seconds(episode->robot_seconds() + devices_.Now() - began);
      return result;
    };
    do {
      episode->set_outcome(v1::Episode::FAULT);
      if (state_.help) RETURN_IF_ERROR(AwaitHelp(sink, stop));
      RETURN_IF_ERROR(AwaitDevices(stop));
      episode->set_outcome(v1::Episode::VOID);
      ASSIGN_OR_RETURN(const std::string failure, on_the_clock([&] {
                         return ResetArena(devices_, arena_, wanted, precision, stop);
                       }));
      if (!failure.empty()) CallForHelp(failure);
    } while (state_.help);
    const double reset_seconds = episode->robot_seconds();
    ASSIGN_OR_RETURN(const box_push::Play play,
                     on_the_clock([&] { return PlayEpisode(devices_, arena_, plan, sink, stop); }));
    box_push::Score(arena_, play, episode);
    box_push::SetStart(play, episode);
    box_push::SetTrace(play, episode);
    spdlog::info("Trial {}, episode {}: reset in {:.1f} s, scored {} in {} ticks",
                 episode->trial_id(), episode->index(), reset_seconds, episode->score(),
                 play.ticks);
    return absl::OkStatus();
  }

  absl::Status AwaitDevices(const std::stop_token& stop) {
    const auto connect = [&]() -> absl::Status {
      // The camera may have been started again with another file.
      RETURN_IF_ERROR(devices_.CheckArena(task_, stop));
      return devices_.Connect(stop);
    };
    const double deadline = devices_.Now() + devices_.options().patience();
    for (;;) {
      absl::Status status = connect();
      if (status.ok() || stop.stop_requested() || devices_.Now() >= deadline) return status;
      for (int i = 0; i < 10; ++i) devices_.StepCameraOnly(stop).IgnoreError();
    }
  }

  void CallForHelp(const std::string& failure) {
    devices_.BringToRest();
    const std::string reason =
        absl::StrCat("the robot cannot reset the arena: ", failure,
                     ". Put the box in the middle, move the robot to a free spot, and stand clear");
    state_.help.emplace(reason, devices_.CheckSight().ok()
                                    ? std::optional(devices_.sighting().scene)
                                    : std::nullopt);
    spdlog::warn("Waiting for help: {}", reason);
    state_.notifier.Notify(reason);
  }

  absl::Status AwaitHelp(const EventSink& sink, const std::stop_token& stop) {
    v1::Event event;
    event.set_help(state_.help->reason());
    RETURN_IF_ERROR(sink(event));
    while (!state_.help->IsAnswered(arena_, devices_.sighting())) {
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      // Whoever helps may well restart the camera.
      devices_.StepCameraOnly(stop).IgnoreError();
      state_.notifier.Poll();
    }
    state_.help.reset();
    spdlog::info("The arena has been put right");
    event.set_help("");
    return sink(event);
  }

  RigState& state_;
  Devices& devices_;
  const v1::BoxPush task_;
  const Arena arena_;
};

class ArduinoRobot : public Robot {
 public:
  explicit ArduinoRobot(RigState state) : state_(std::move(state)) {}

  absl::StatusOr<std::unique_ptr<World>> Prepare(const v1::Experiment& experiment) override {
    const v1::BoxPush& task = experiment.GetExtension(v1::box_push);
    ASSIGN_OR_RETURN(const Arena arena, box_push::MakeArena(task));
    // A camera that is down is left to Run, which checks again and pauses the learner's run.
    absl::Status fit = state_.devices->CheckArena(task, {});
    if (absl::IsInvalidArgument(fit)) return fit;
    if (task.wall_clearance() < 2 * SweptRadius(arena)) {
      spdlog::warn("With a wall_clearance of {} m, the robot will often need help to reset the box",
                   task.wall_clearance());
    }
    return std::make_unique<ArduinoWorld>(&state_, task, arena);
  }

 private:
  RigState state_;
};

}  // namespace
}  // namespace arduino

absl::StatusOr<std::unique_ptr<Robot>> OpenArduinoRobot(const v1::Rig& rig,
                                                        const std::string& tls_dir,
                                                        v1::Experiment* defaults,
                                                        const std::stop_token& stop) {
  if (!SameName(rig.task(), box_push::kTaskName)) {
    return BadOption("task", rig.task(), "the arduino robot can only do ", box_push::kTaskName);
  }
  const v1::ArduinoRig& options = rig.arduino();
  arduino::RigState state{.notifier = Notifier(options.help_command())};
  ASSIGN_OR_RETURN(state.clock, OpenClock(options.colony()));
  ASSIGN_OR_RETURN(state.devices, arduino::Devices::Make(options, tls_dir, state.clock.get()));
  RETURN_IF_ERROR(state.devices->board().Connect(stop));
  ASSIGN_OR_RETURN(const double side, state.devices->camera().ArenaSide(stop));
  RETURN_IF_ERROR(state.devices->Connect(stop));

  // The default task at the camera's scale.
  v1::BoxPush& task = *defaults->MutableExtension(v1::box_push);
  const double scale = std::min(side / task.arena_side(), 1.0);
  task.set_arena_side(side);
  task.set_box_side(scale * task.box_side());
  task.set_robot_side(scale * task.robot_side());
  task.set_wall_clearance(scale * task.wall_clearance());
  return std::make_unique<arduino::ArduinoRobot>(std::move(state));
}

}  // namespace punctuate
