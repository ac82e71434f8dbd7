#include "tests/crawler/emulated_mouse.h"

#include <fcntl.h>
#include <linux/input.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tuple>
#include <utility>

namespace punctuate::crawler {

EmulatedMouse::EmulatedMouse(std::string path) : path_(std::move(path)) {
  mkfifo(path_.c_str(), 0600);
  pipe_ = open(path_.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC);
}

EmulatedMouse::~EmulatedMouse() {
  unlink(path_.c_str());
  close(pipe_);
}

bool EmulatedMouse::Move(const Travel& move) {
  constexpr double kCountsPerMetre = 1000 / 0.0254;
  x_ -= move.left * kCountsPerMetre;
  y_ -= move.forward * kCountsPerMetre;
  const int x = static_cast<int>(x_);
  const int y = static_cast<int>(y_);
  if (x == 0 && y == 0) return false;
  x_ -= x;
  y_ -= y;
  if (x != 0) Emit(EV_REL, REL_X, x);
  if (y != 0) Emit(EV_REL, REL_Y, y);
  Emit(EV_SYN, SYN_REPORT, 0);
  return true;
}

void EmulatedMouse::Click() const {
  for (const int pressed : {1, 0}) {
    Emit(EV_KEY, BTN_LEFT, pressed);
    Emit(EV_SYN, SYN_REPORT, 0);
  }
}

void EmulatedMouse::DropEvents() const { Emit(EV_SYN, SYN_DROPPED, 0); }

void EmulatedMouse::Emit(uint16_t type, uint16_t code, int value) const {
  const input_event event{.type = type, .code = code, .value = value};
  std::ignore = write(pipe_, &event, sizeof event);
}

}  // namespace punctuate::crawler
