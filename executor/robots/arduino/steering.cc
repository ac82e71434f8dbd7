#include "executor/robots/arduino/steering.h"

#include <algorithm>

namespace punctuate::arduino {

Steering::Steering(const Arena& arena, const v1::Policy& policy, const Sighting& start)
    : delay_(arena.sight.delay), pilot_(arena, policy) {
  robot_.Add(start.time, start.scene.robot);
  box_.Add(start.time, start.scene.box);
}

void Steering::Follow(const Devices::News& news, double now, Board& board) {
  // For one more step of the devices, and a command over a radio.
  constexpr double kSendingSeconds = 0.09;
  for (const Frame& frame : news.frames) {
    if (frame.robot) robot_.Add(frame.time, *frame.robot);
    if (frame.box) box_.Add(frame.time, *frame.box);
  }
  waiting_.insert(waiting_.end(), news.board.ticks.begin(), news.board.ticks.end());
  const double seen_until = std::min(robot_.last_time(), box_.last_time());
  for (; !waiting_.empty(); waiting_.pop_front(), ++decided_) {
    const BoardTick& tick = waiting_.front();
    const bool seen = seen_until >= tick.time;
    if (!seen && now < tick.time + delay_ * double{box_push::kTickSeconds} - kSendingSeconds) break;
    late_ += seen ? 0 : 1;
    std::optional<Scene> scene;
    if (seen_until > used_until_) scene = {robot_.At(tick.time), box_.At(tick.time)};
    used_until_ = std::min(seen_until, tick.time);
    board.Steer(tick.index + delay_, pilot_.Decide(scene, tick.box_seen, tick.wall_seen));
  }
}

}  // namespace punctuate::arduino
