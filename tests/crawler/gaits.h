// Programs for the crawler's tests and benchmark.
#pragma once

#include <absl/strings/str_cat.h>

#include <span>
#include <string>
#include <vector>

#include "core/random.h"

namespace punctuate::crawler {

// A program that runs these one after another.
inline std::string InTurn(std::span<const std::string> steps) {
  if (steps.size() == 1) return steps[0];
  const size_t half = steps.size() / 2;
  return absl::StrCat("(ADD ", InTurn(steps.first(half)), " ", InTurn(steps.subspan(half)), ")");
}
inline std::string InTurn(std::initializer_list<std::string> steps) {
  return InTurn(std::span(steps.begin(), steps.size()));
}

// It has three nodes for each step, less one.
inline std::string RandomGait(uint64_t seed, int steps = 24) {
  Random random(seed);
  std::vector<std::string> calls(steps);
  for (std::string& call : calls) {
    call = random.Chance(0.25)
               ? absl::StrCat("(DELAY ", random.Below(150), ")")
               : absl::StrCat("(SETSERVO", random.Below(7), " ", random.Below(301) - 150, ")");
  }
  return InTurn(calls);
}

// Found by hill climbing. It moves the body of this seed at 3 cm/s, and hardly turns it.
constexpr int kWalkerBody = 4;
inline std::string Walk() {
  return InTurn({"(SETSERVO0 -42)", "(SETSERVO1 -12)", "(SETSERVO2 25)", "(SETSERVO4 -13)",
                 "(DELAY 279)", "(SETSERVO3 67)", "(SETSERVO4 75)", "(SETSERVO5 73)",
                 "(SETSERVO0 70)", "(SETSERVO6 -49)", "(DELAY 186)", "(SETSERVO2 30)",
                 "(SETSERVO6 -22)", "(SETSERVO1 -81)", "(SETSERVO3 -35)", "(SETSERVO5 -26)",
                 "(DELAY 74)"});
}

}  // namespace punctuate::crawler
