#include "executor/robots/arduino/moves.h"

#include <absl/strings/str_format.h>
#include <spdlog/spdlog.h>

#include <bit>

#include "core/config_value.h"
#include "executor/robots/arduino/referee.h"
#include "executor/robots/arduino/steering.h"
#include "tasks/box_push/episode.h"

namespace punctuate::arduino {
namespace {

absl::StatusOr<std::string> AttemptReset(Devices& devices, Reset reset,
                                         const std::stop_token& stop) {
  // Someone may only be reaching into the arena.
  constexpr double kBlindSeconds = 3;
  const double limit = devices.options().reset().time_limit();
  const double began = devices.Now();
  while (reset.state() == Reset::State::kWorking) {
    const double now = devices.Now();
    absl::Status sight = devices.CheckSight();
    if (absl::IsUnavailable(sight)) return sight;
    if (!sight.ok() && now - std::max(began, devices.sighting().time) > kBlindSeconds) {
      return absl::StrCat(sight.message());
    }
    if (now - began > limit) return "it took longer than " + DurationText(limit);
    devices.SetWheels(reset.Step(now, devices.sighting()));
    if (reset.state() == Reset::State::kWorking) RETURN_IF_ERROR(devices.Step(stop).status());
  }
  return reset.failure();
}

// A robot that a wall has stopped can back away from it. One with a flat battery cannot, and the 0
// that it scored says nothing of its controller.
absl::Status CheckWheels(Devices& devices, const Arena& arena, const std::stop_token& stop) {
  constexpr float kNudge = 0.06F;
  const Pose before = devices.sighting().scene.robot;
  for (const int way : {-1, 1}) {
    const int pulse = way * static_cast<int>(devices.options().board().forward_pulse());
    const Drive nudge{pulse, pulse, kNudge / devices.drivetrain().top_speed};
    RETURN_IF_ERROR(devices.Complete(nudge, stop).status());
    const Pose& after = devices.sighting().scene.robot;
    if (Displacement(before, after, arena.robot_half_side) > kNudge / 4) return absl::OkStatus();
  }
  return absl::AbortedError("the wheels do not turn; check the servos' battery");
}

Perform OrderFor(const box_push::Plan& plan) {
  Perform perform{.rules = plan.rules, .ticks = plan.ticks};
  for (const uint32_t action : plan.script.first(plan.script.empty() ? 0 : plan.ticks)) {
    perform.script.push_back(static_cast<box_push::Action>(action));
  }
  if (plan.policy != nullptr) perform.script.assign(plan.ticks, box_push::kFirstAction);
  return perform;
}

}  // namespace

absl::StatusOr<std::string> ResetArena(Devices& devices, const Arena& arena, const Scene& wanted,
                                       Reset::Precision precision, const std::stop_token& stop) {
  const uint32_t attempts = devices.options().reset().attempts();
  std::string failure;
  for (uint32_t attempt = 1; attempt <= attempts; ++attempt) {
    const Reset reset(arena, devices.drivetrain(), wanted, precision,
                      std::bit_cast<uint64_t>(devices.Now()), devices.camera().Delay());
    ASSIGN_OR_RETURN(failure, AttemptReset(devices, reset, stop));
    if (failure.empty()) break;
    spdlog::warn("Reset attempt {} of {} failed: {}", attempt, attempts, failure);
  }
  return failure;
}

absl::StatusOr<box_push::Play> PlayEpisode(Devices& devices, const Arena& arena,
                                           const box_push::Plan& plan, const EventSink& live,
                                           const std::stop_token& stop) {
  const v1::ArduinoRig& options = devices.options();
  Referee referee(arena, plan.ticks, devices.sighting(), options.longest_gap(),
                  plan.script.empty() ? options.stall_time() : 0);
  const auto tell_section = [&] {
    devices.board().SetSection(arena.SectionOf(devices.sighting().scene.robot));
  };
  std::optional<Steering> steering;
  if (plan.policy != nullptr) steering.emplace(arena, *plan.policy);
  tell_section();
  devices.board().Give(OrderFor(plan));
  const double began = devices.Now();
  for (int shown = 0; !referee.over();) {
    ASSIGN_OR_RETURN(const Devices::News news, devices.Step(stop));
    RETURN_IF_ERROR(news.board.sonars);
    for (const BoardTick& tick : news.board.ticks) RETURN_IF_ERROR(referee.Add(tick));
    for (const Frame& frame : news.frames) RETURN_IF_ERROR(referee.Add(frame));
    RETURN_IF_ERROR(devices.CheckSight());
    tell_section();
    if (steering) steering->Follow(news.board.ticks, referee, devices.Now(), devices.board());
    for (; shown < referee.seen_ticks(); ++shown) {
      v1::Event event;
      box_push::AppendRow(shown, referee.TickAt(shown), event.mutable_live());
      RETURN_IF_ERROR(live(event));
    }
    // The board holds still whenever the link stalls. With many stalls, the score would not be
    // typical.
    const double played = shown * double{box_push::kTickSeconds};
    const double waited = devices.Now() - began - played;
    if (waited > 5 + played / 2) {
      return absl::AbortedError(
          absl::StrFormat("the link is too poor: the robot waited %.0f s for it in %.0f s of play",
                          waited, played));
    }
  }
  ASSIGN_OR_RETURN(const std::vector<Frame> frames, devices.Complete(Halt{}, stop));
  for (const Frame& frame : frames) RETURN_IF_ERROR(referee.Add(frame));
  if (steering && steering->LateShare() > 0.25) {
    spdlog::warn(
        "The camera's poses came too late for {:.0f}% of the network's ticks; raise "
        "box_push.network_delay",
        100 * steering->LateShare());
  }
  if (referee.stalled()) RETURN_IF_ERROR(CheckWheels(devices, arena, stop));
  return referee.Finish(plan.want_trace);
}

}  // namespace punctuate::arduino
