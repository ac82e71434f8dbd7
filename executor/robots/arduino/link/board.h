#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <variant>
#include <vector>

#include "core/clock.h"
#include "core/status.h"
#include "punctuate/v1/arduino_board.pb.h"
#include "tasks/box_push/rules.h"

namespace punctuate::arduino {

// No pulses, so the wheels stand still whatever their trims.
struct Halt {};

// Each wheel's pulse in microseconds from its trimmed neutral, forward positive, 500 at most.
struct Drive {
  int left = 0;
  int right = 0;
  // The board halts by itself after this long, up to a minute, so a radio's delay cannot stretch a
  // move. Servos take a pulse every 20 ms.
  double seconds = 0;
};

// Runs the rules, or the script if there is one, for `ticks` ticks (65535 at most) and halts.
struct Perform {
  box_push::Rules rules{};
  // An action for each tick.
  std::vector<box_push::Action> script;
  int ticks = 0;
};

using Order = std::variant<Halt, Drive, Perform>;

// One tick of a Perform. The action lasts for the 100 ms from `time`. While the board does not hear
// the host it halts and counts no ticks, so `time` can jump by several ticks when `index` does not.
struct BoardTick {
  int index = 0;
  // On the host's clock.
  double time = 0;
  int section = 0;
  bool box_seen = false;
  bool wall_seen = false;
  box_push::Action action = box_push::Action::kForward;
};

struct BoardNews {
  // The current order's ticks since the last Wait: each once, in order, with none left out.
  std::vector<BoardTick> ticks;
  // The board has carried out the whole order, every tick has been given, and the wheels are
  // halted.
  bool done = false;
  // The newest echoes in metres, under any order. Empty means no echo, or a faulty sonar.
  std::optional<float> lower_range;
  std::optional<float> upper_range;
  // Names a sonar that is stuck or does not answer. The ticks are then not to be trusted.
  absl::Status sonars;
};

// The robot's microcontroller. It has no thread: the link is served only inside Connect and Wait,
// so the wheels stop within 0.5 s if the caller dies, hangs or just leaves. One thread at a time.
class Board {
 public:
  virtual ~Board() = default;

  // Opens the port if need be, shakes hands, and sends the settings. The order becomes Halt. Call
  // it first, after any failure, and after a second or more without a Wait. It takes a round trip
  // if all is well, and gives up after a few seconds: with UNAVAILABLE if the port is missing or
  // the board silent, FAILED_PRECONDITION for the wrong firmware or board or a port in use, and
  // CANCELLED after `stop`. The messages say what to do.
  virtual absl::Status Connect(const std::stop_token& stop) = 0;

  // Replaces the order, and sends it at once. It is repeated until the board has it.
  virtual void Give(Order order) = 0;

  // The section that a Perform decides by. Set it before giving one, and whenever it changes.
  virtual void SetSection(int section) = 0;

  // Changes the script of the Perform in progress, from the tick with this index to its end.
  virtual void Steer(int tick, box_push::Action action) = 0;

  // Serves the link until the clock reaches `until`. Fails with ABORTED if the board has rebooted,
  // and with UNAVAILABLE if the port has gone or the board has not answered for three seconds.
  virtual absl::StatusOr<BoardNews> Wait(double until) = 0;
};

// Touches no device. Fails with BadOption, for a key that starts with `key_prefix`, if two things
// share a pin. `clock` must outlive the board. To change settings, make a new board.
absl::StatusOr<std::unique_ptr<Board>> MakeSerialBoard(const v1::ArduinoBoard& options,
                                                       const std::string& key_prefix, Clock* clock);

}  // namespace punctuate::arduino
