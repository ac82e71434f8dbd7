#include "colony/emulated_rig.h"

#include <algorithm>
#include <utility>

#include "colony/scratch.h"
#include "colony/sonar_cone.h"
#include "tasks/box_push/options.h"

namespace punctuate::colony {
namespace {

// Between the wheels. With it, the rig file's default pulse gives the task's default turn rate.
constexpr double kTrackMetres = 0.1417;
// Gives about the task's default noise in the heading.
constexpr double kGripNoise = 0.035;
constexpr int kStepsPerGrip = 20;
// By then both bodies are at rest.
constexpr double kSettleSeconds = 0.2;
// A surface that is slanted more than this sends the ping elsewhere.
constexpr float kSteepestEcho = 0.9F;
// The chance that the upper sonar hears a box outside its cone, as by a side lobe.
constexpr double kUpperCatchesBox = 0.03;
constexpr double kRangeNoiseMetres = 0.003;

int EchoPin(const v1::ArduinoBoard& wiring, uint32_t signal_pin, uint32_t echo_pin) {
  return static_cast<int>(wiring.sonar() == v1::ArduinoBoard::PING ? signal_pin : echo_pin);
}

}  // namespace

absl::StatusOr<std::unique_ptr<EmulatedRig>> EmulatedRig::Start(const v1::ColonyConfig& config,
                                                                const std::string& folder) {
  ASSIGN_OR_RETURN(const box_push::Arena arena, box_push::MakeArena(config.box_push()));
  const std::string built = Prefix() / "share/punctuate/firmware" / (config.mcu() + ".hex");
  ASSIGN_OR_RETURN(
      auto board,
      Microcontroller::Load(config.mcu(), config.firmware().empty() ? built : config.firmware()));
  auto rig = std::make_unique<EmulatedRig>(config, folder, arena, std::move(board));
  RETURN_IF_ERROR(rig->Step().status());
  return rig;
}

EmulatedRig::EmulatedRig(v1::ColonyConfig config, const std::string& folder,
                         const box_push::Arena& arena, std::unique_ptr<Microcontroller> board)
    : config_(std::move(config)),
      arena_(arena),
      random_(Derive(config_.seed(), "rig")),
      board_(std::move(board)),
      line_(&config_, folder + "/dev", board_.get()),
      left_(board_.get(), wiring().left_servo_pin(), config_.left_neutral(),
            wiring().left_reversed()),
      right_(board_.get(), wiring().right_servo_pin(), config_.right_neutral(),
             wiring().right_reversed()),
      lower_(board_.get(), wiring().lower_sonar_pin(),
             EchoPin(wiring(), wiring().lower_sonar_pin(), wiring().lower_echo_pin()),
             config_.no_echo_pulse(), [this] { return Listen(/*upper=*/false); }),
      upper_(board_.get(), wiring().upper_sonar_pin(),
             EchoPin(wiring(), wiring().upper_sonar_pin(), wiring().upper_echo_pin()),
             config_.no_echo_pulse(), [this] { return Listen(/*upper=*/true); }) {
  board_->WatchSentBytes([this](uint8_t byte) {
    if (listener_) listener_(byte, board_->Now());
    line_.Carry(byte);
  });
  if (wiring().id() != 0) board_->WriteEepromWord(0, wiring().id());
  Place(arena_.Place(random_));
}

absl::StatusOr<bool> EmulatedRig::Step() {
  ApplyFaults();
  ++steps_;
  board_->RunUntil(now());
  MoveBodies();
  return line_.Step();
}

void EmulatedRig::Place(const box_push::Scene& scene) {
  const box_push::RigidArena::Options options{
      .push_friction = static_cast<float>(config_.box_push().robot().push_friction()),
      .wall_friction = arena_.wall_friction};
  bodies_ = std::make_unique<box_push::RigidArena>(arena_, scene, options);
}

v1::ArduinoBoard EmulatedRig::BoardOptions() const {
  v1::ArduinoBoard options = wiring();
  options.set_port(line_.path());
  options.set_left_trim(config_.left_neutral());
  options.set_right_trim(config_.right_neutral());
  return options;
}

void EmulatedRig::ApplyFaults() {
  v1::ColonyFaults& now_wrong = faults();
  if (now_wrong.swap_board()) board_->WriteEepromWord(0, 1 + random_.Below(0xfffe));
  if (now_wrong.reboot() || now_wrong.swap_board() || now_wrong.dead_board()) {
    board_->Reset(now() + std::max(config_.boot_time(), kStepSeconds));
  }
  if (now_wrong.corner_box()) {
    const float corner = arena_.half_side - arena_.box_half_side;
    Place({.robot = {}, .box = {corner, corner, 0}});
  }
  if (now_wrong.tidy()) Place(arena_.Place(random_));
  now_wrong.clear_reboot();
  now_wrong.clear_swap_board();
  now_wrong.clear_corner_box();
  now_wrong.clear_tidy();
  lower_.SetStuckHigh(now_wrong.stuck_echo());
  lower_.SetHanging(now_wrong.hanging_sonars());
  upper_.SetHanging(now_wrong.hanging_sonars());
  upper_.SetDead(now_wrong.dead_sonar());
}

void EmulatedRig::MoveBodies() {
  const bool reversed = left_.Speed() * left_speed_ < 0 || right_.Speed() * right_speed_ < 0;
  if (reversed && random_.Chance(faults().brownout_rate())) faults().set_reboot(true);
  left_speed_ = left_.Speed();
  right_speed_ = right_.Speed();
  if (WheelsTurn()) moved_at_ = now();
  const double resting = now() - moved_at_;
  if (resting > kSettleSeconds || faults().stuck_robot()) return;

  if (steps_ % kStepsPerGrip == 0) {
    left_grip_ = 1 + kGripNoise * random_.Normal();
    right_grip_ = 1 + kGripNoise * random_.Normal();
  }
  const double left = left_speed_ * left_grip_;
  const double right = right_speed_ * right_grip_;
  bodies_->Drive(static_cast<float>((left + right) / 2),
                 static_cast<float>((right - left) / kTrackMetres), kStepSeconds);
  // Box2D never wraps an angle, and after thousands of turns a float cannot hold a step's worth.
  if (resting > kSettleSeconds - kStepSeconds) Place(scene());
}

std::optional<float> EmulatedRig::Listen(bool upper) {
  const v1::BoxPushRobot& robot = config_.box_push().robot();
  const auto width = static_cast<float>(robot.beam_width());
  auto echoes = bodies_->Ping(width, kSteepestEcho);
  if (upper && !(echoes.box && random_.Chance(kUpperCatchesBox))) {
    const SonarCone cone{.width = width,
                         .tilt = static_cast<float>(config_.upper_sonar_tilt()),
                         .height = static_cast<float>(config_.upper_sonar_height()),
                         .box_height = static_cast<float>(config_.box_height()),
                         .wall_height = static_cast<float>(config_.wall_height())};
    echoes = cone.Ping(*bodies_, kSteepestEcho);
  }
  const bool hears_box = echoes.box.has_value();
  const std::optional<float> nearest =
      hears_box ? std::min(*echoes.box, echoes.wall.value_or(*echoes.box)) : echoes.wall;
  if (!nearest || random_.Chance(hears_box ? robot.box_miss_rate() : robot.wall_miss_rate())) {
    return std::nullopt;
  }
  return *nearest + static_cast<float>(kRangeNoiseMetres * random_.Normal());
}

}  // namespace punctuate::colony
