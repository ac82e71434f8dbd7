// The parsers that we wrote, each with what must hold for any input. A breach throws.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace punctuate {

struct FuzzedParser {
  const char* name;
  // Returns whether the parser accepted the input.
  bool (*check)(const std::string& input);
  // Valid inputs, to start from.
  std::vector<std::string> (*examples)();
};

std::span<const FuzzedParser> FuzzedParsers();

}  // namespace punctuate
