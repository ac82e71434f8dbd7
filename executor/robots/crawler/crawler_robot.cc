#include "executor/robots/crawler/crawler_robot.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "core/config.h"
#include "core/config_value.h"
#include "executor/robots/crawler/motion_check.h"
#include "executor/robots/crawler/relocation.h"
#include "executor/robots/shared/hardware_world.h"
#include "executor/robots/shared/notifier.h"
#include "tasks/crawler/episode.h"
#include "tasks/crawler/stuck.h"

namespace punctuate {
namespace crawler {
namespace {

constexpr double kRetrySeconds = 0.2;
// Allowed for waking the servos and for the last readings to arrive.
constexpr double kOverheadSeconds = 3;

// What outlasts any one learner's lease.
struct RigState {
  const v1::CrawlerRig rig;
  Notifier notifier{rig.help_command()};
  // Held by the world that runs, and guards all that follows.
  std::mutex mutex;
  Devices devices;
  const World* last_user = nullptr;
  Progress progress;
  MotionCheck motion_check;
  std::optional<Relocation> relocation;
  // It has been relocated, and no scored episode has said so yet.
  bool relocated = false;
};

v1::WorldDescription DescribeRobot(const v1::CrawlerRig& rig, const v1::Crawler& rules) {
  v1::WorldDescription description = DescribeTask(rules);
  description.set_name(rig.colony().empty() ? "crawler robot"
                                            : "crawler robot, on emulated devices");
  // Its state is where it is, so it has no robot_state to hand on.
  description.set_has_state(true);
  description.set_keeps_position(true);
  description.set_longest_episode_seconds(description.longest_episode_seconds() + kOverheadSeconds +
                                          MotionCheck::kLongestSeconds);
  return description;
}

class CrawlerWorld : public HardwareWorld {
 public:
  CrawlerWorld(RigState* state, const v1::Crawler& rules)
      : HardwareWorld(DescribeRobot(state->rig, rules), LimitsOf(rules, /*is_model=*/false)),
        state_(*state),
        devices_(state->devices),
        rules_(rules) {}

  // Between trials the servos hold the robot as it is. They rest once the learner has gone.
  ~CrawlerWorld() override {
    const std::unique_lock lock(state_.mutex, std::try_to_lock);
    if (lock && state_.last_user == this) devices_.board->Rest();
  }

 private:
  void BringToRest() override {
    const std::lock_guard lock(state_.mutex);
    devices_.board->Rest();
  }

  absl::Status RunEpisode(const EpisodeRequest& request, const EventSink& sink,
                          const std::stop_token& stop, v1::Episode* episode) override {
    const std::lock_guard lock(state_.mutex);
    state_.last_user = this;
    const v1::Trial& trial = *request.trial;
    const Schedule schedule = ScheduleOf(rules_, trial);
    episode->set_outcome(v1::Episode::FAULT);
    RETURN_IF_ERROR(GetReady(trial, sink, stop));
    RETURN_IF_ERROR(devices_.board->CheckLimits());
    episode->set_outcome(v1::Episode::VOID);
    const double began = devices_.clock->Now();
    const auto perform = [&]() -> absl::StatusOr<Performance> {
      RETURN_IF_ERROR(devices_.board->Wake());
      ASSIGN_OR_RETURN(Performance done, Perform(schedule, devices_, sink, stop));
      ASSIGN_OR_RETURN(const bool works,
                       state_.motion_check.RigWorks(rules_, schedule, done, devices_, stop));
      if (works) return done;
      episode->set_outcome(v1::Episode::FAULT);
      return absl::FailedPreconditionError(
          "the robot does not move, even with a gait that should move it; check the servos' "
          "supply, "
          "that the robot is upright and free, and that any mouse is on the floor");
    };
    const absl::StatusOr<Performance> performance = perform();
    const double busy = devices_.clock->Now() - began;
    episode->set_robot_seconds(busy);
    RETURN_IF_ERROR(performance.status());

    state_.progress.Note(rules_.stuck(), schedule, performance->whole, performance->measured);
    Score(schedule, performance->measured, episode);
    // However long a person takes to come, the robot is charged as a simulated one is. A
    // relocation that safety called for beyond the budget is only a wait for a person.
    episode->set_restored(std::exchange(state_.relocated, false));
    const bool charged = episode->restored() && !trial.skip_restore();
    episode->set_robot_seconds(busy + (charged ? rules_.relocation_time() : 0));
    episode->set_steps(schedule.commands.size());
    if (trial.want_trace()) *episode->mutable_trace() = performance->trace;
    spdlog::info("Trial {}, episode {}: scored {:.2f} in {:.1f} s", trial.id(), episode->index(),
                 episode->score(), busy);
    return absl::OkStatus();
  }

  // Returns once the devices work and the robot is somewhere that it can crawl.
  absl::Status GetReady(const v1::Trial& trial, const EventSink& sink,
                        const std::stop_token& stop) {
    for (;;) {
      if (state_.relocation) RETURN_IF_ERROR(AwaitRelocation(sink, stop));
      const absl::StatusOr<Reading> here = AwaitDevices(stop);
      if (absl::IsNotFound(here.status())) {
        AskForRelocation(absl::StrCat("out of sight (", here.status().message(), ")"), {});
        continue;
      }
      RETURN_IF_ERROR(here.status());
      const bool stuck = state_.progress.IsStuck(rules_.stuck()) && !trial.skip_restore();
      if (!here->near_edge && !stuck) return absl::OkStatus();
      AskForRelocation(here->near_edge ? "near the edge of the camera's arena"
                                       : absl::StrCat("stuck: ", state_.progress.poor_in_a_row,
                                                      " trials in a row made little headway"),
                       here->pose);
    }
  }

  absl::StatusOr<Reading> AwaitDevices(const std::stop_token& stop) {
    const auto connect = [&]() -> absl::StatusOr<Reading> {
      RETURN_IF_ERROR(devices_.board->Connect());
      return devices_.odometer->Connect(stop);
    };
    for (const double deadline = devices_.clock->Now() + state_.rig.patience();;) {
      absl::StatusOr<Reading> here = connect();
      if (here.ok() || stop.stop_requested() || devices_.clock->Now() >= deadline) return here;
      devices_.clock->Sleep(kRetrySeconds);
    }
  }

  void AskForRelocation(const std::string& problem, const std::optional<Pose>& pose) {
    devices_.board->Rest();
    const std::string reason = absl::StrCat("the robot is ", problem,
                                            ". Put it back at the start, untwist its cable, and ",
                                            devices_.odometer->HowToCarryOn());
    state_.relocation.emplace(reason, pose);
    spdlog::warn("Waiting for help: {}", reason);
    state_.notifier.Notify(reason);
  }

  absl::Status AwaitRelocation(const EventSink& sink, const std::stop_token& stop) {
    v1::Event event;
    event.set_help(state_.relocation->reason());
    RETURN_IF_ERROR(sink(event));
    for (bool connected = false, done = false; !done;) {
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      state_.notifier.Poll();
      // Whoever helps may well unplug the mouse or stand under the camera.
      const auto readings = Watch(connected, stop);
      connected = readings.ok();
      if (!connected) {
        devices_.clock->Sleep(kRetrySeconds);
        continue;
      }
      for (const Reading& reading : *readings) done = state_.relocation->IsDone(reading);
    }
    state_.relocation.reset();
    state_.progress = {};
    state_.relocated = true;
    spdlog::info("The robot has been relocated");
    event.set_help("");
    return sink(event);
  }

  absl::StatusOr<std::vector<Reading>> Watch(bool connected, const std::stop_token& stop) {
    if (connected) return devices_.odometer->Wait(devices_.clock->Now() + kRetrySeconds, stop);
    ASSIGN_OR_RETURN(const Reading first, devices_.odometer->Connect(stop));
    return std::vector{first};
  }

  RigState& state_;
  Devices& devices_;
  const v1::Crawler rules_;
};

class CrawlerRobot : public Robot {
 public:
  explicit CrawlerRobot(const v1::CrawlerRig& rig) : state_{.rig = rig} {}

  absl::Status Open(const std::string& tls_dir, const std::stop_token& stop) {
    const v1::CrawlerRig& rig = state_.rig;
    Devices& devices = state_.devices;
    ASSIGN_OR_RETURN(devices.clock, OpenClock(rig.colony()));
    ASSIGN_OR_RETURN(devices.board, ServoBoard::Make(rig, devices.clock.get()));
    ASSIGN_OR_RETURN(devices.odometer,
                     rig.odometer() == v1::CrawlerRig::MOUSE
                         ? MakeMouse(rig.mouse(), devices.clock.get())
                         : MakeCameraOdometer(rig.camera(), tls_dir, devices.clock.get()));
    RETURN_IF_ERROR(devices.board->Connect());
    // A robot that is out of sight asks for relocation at its first trial.
    const absl::Status sight = devices.odometer->Connect(stop).status();
    return absl::IsNotFound(sight) ? absl::OkStatus() : sight;
  }

  // Changes the rules as little as lets this rig keep them.
  void Fit(v1::Crawler& rules) const {
    const ServoBoard& board = *state_.devices.board;
    rules.set_servo_range(std::min(rules.servo_range(), board.Range()));
    rules.set_command_time(std::max(rules.command_time(), board.CommandTime()));
  }

  absl::StatusOr<std::unique_ptr<World>> Prepare(const v1::Experiment& experiment) override {
    const v1::Crawler rules = RulesOf(experiment);
    const ServoBoard& board = *state_.devices.board;
    if (rules.servo_range() > board.Range()) {
      return BadOption("crawler.servo_range", rules.servo_range(),
                       "the rig's servos have room for only ", std::floor(board.Range()),
                       " degrees");
    }
    if (rules.command_time() < board.CommandTime()) {
      return BadOption("crawler.command_time", DurationText(rules.command_time()),
                       "at the rig's baud rate, a command takes ",
                       DurationText(std::ceil(board.CommandTime() * 1e4) / 1e4));
    }
    return std::make_unique<CrawlerWorld>(&state_, rules);
  }

 private:
  RigState state_;
};

}  // namespace
}  // namespace crawler

absl::StatusOr<std::unique_ptr<Robot>> OpenCrawlerRobot(const v1::Rig& rig,
                                                        const std::string& tls_dir,
                                                        v1::Experiment* defaults,
                                                        const std::stop_token& stop) {
  if (!SameName(rig.task(), crawler::kTaskName)) {
    return BadOption("task", rig.task(), "the crawler robot can only do ", crawler::kTaskName);
  }
  auto robot = std::make_unique<crawler::CrawlerRobot>(rig.crawler());
  RETURN_IF_ERROR(robot->Open(tls_dir, stop));
  robot->Fit(*defaults->MutableExtension(v1::crawler));
  return robot;
}

}  // namespace punctuate
