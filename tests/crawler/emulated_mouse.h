#pragma once

#include <cstdint>
#include <string>

#include "tasks/crawler/travel.h"

namespace punctuate::crawler {

// A mouse of 1,000 counts an inch, whose events go into a named pipe. See evdev_stand_in.cc.
class EmulatedMouse {
 public:
  explicit EmulatedMouse(std::string path);
  EmulatedMouse(const EmulatedMouse&) = delete;
  EmulatedMouse& operator=(const EmulatedMouse&) = delete;
  ~EmulatedMouse();

  // Returns whether it moved far enough to report.
  bool Move(const Travel& move);
  void Click() const;
  // As when the kernel's buffer overflows.
  void DropEvents() const;

 private:
  void Emit(uint16_t type, uint16_t code, int value) const;

  const std::string path_;
  int pipe_ = -1;
  // Fractions of a count, to the right and toward the tail.
  double x_ = 0;
  double y_ = 0;
};

}  // namespace punctuate::crawler
