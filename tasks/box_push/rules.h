// The controller of Parker and O'Connor, "Fitness Biasing for the Box Pushing Task", Figures 3
// and 4. The firmware compiles this too, so it is freestanding C++11.
#pragma once

#include <stdint.h>

namespace punctuate {  // NOLINT(modernize-concat-nested-namespaces)
namespace box_push {

enum class Action : uint8_t { kForward = 0, kLeft = 1, kRight = 2 };

constexpr uint8_t kActions = 3;
// Numbered from 0 in reading order, as seen from above: 0 is top left, 8 is bottom right.
constexpr uint8_t kSections = 9;
constexpr uint8_t kControllerBits = 64;

struct Rules {
  // Bit 0 is the first character of the controller's text, and the top bit of bytes[0].
  bool Bit(uint8_t index) const { return (bytes[index / 8] >> (7 - index % 8) & 1) != 0; }

  // A bit for each rule that is on in a section, lowest first in order of priority: forward, left,
  // right for the box; the same for a wall; then forward, and left, whatever is seen.
  uint8_t RulesOn(uint8_t section) const {
    int on = 0x80 | Bit(kSections * 6 + section) << 6;
    for (uint8_t rule = 0; rule < 6; ++rule) on |= Bit(section * 6 + rule) << rule;
    return static_cast<uint8_t>(on);
  }

  static Action FirstToFire(uint8_t rules_on, bool box_seen, bool wall_seen) {
    const int firing = rules_on & ((box_seen ? 0x07 : 0) | (wall_seen ? 0x38 : 0) | 0xC0);
    return static_cast<Action>(__builtin_ctz(firing) % kActions);
  }

  Action Decide(uint8_t section, bool box_seen, bool wall_seen) const {
    return FirstToFire(RulesOn(section), box_seen, wall_seen);
  }

  uint8_t bytes[kControllerBits / 8];
};

// `text` holds kControllerBits characters, each 0 or 1.
inline Rules RulesFromText(const char* text) {
  Rules rules = {};
  for (uint8_t i = 0; i < kControllerBits; ++i) {
    rules.bytes[i / 8] = static_cast<uint8_t>(rules.bytes[i / 8] << 1 | (text[i] & 1));
  }
  return rules;
}

}  // namespace box_push
}  // namespace punctuate
