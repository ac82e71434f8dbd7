#include "executor/robots/arduino/steering.h"

#include <algorithm>

namespace punctuate::arduino {

void Steering::Follow(std::span<const BoardTick> ticks, const Referee& referee, double now,
                      Board& board) {
  // For one more step of the devices, and a command over a radio.
  constexpr double kSendingSeconds = 0.09;
  waiting_.insert(waiting_.end(), ticks.begin(), ticks.end());
  const double seen_until = referee.seen_until();
  for (; !waiting_.empty(); waiting_.pop_front(), ++decided_) {
    const BoardTick& tick = waiting_.front();
    const bool seen = seen_until >= tick.time;
    if (!seen && now < tick.time + delay_ * double{box_push::kTickSeconds} - kSendingSeconds) break;
    late_ += seen ? 0 : 1;
    std::optional<Scene> scene;
    if (seen_until > used_until_) scene = referee.SceneAt(tick.time);
    used_until_ = std::min(seen_until, tick.time);
    board.Steer(tick.index + delay_, pilot_.Decide(scene, tick.box_seen, tick.wall_seen));
  }
}

}  // namespace punctuate::arduino
