#pragma once

#include <charconv>
#include <concepts>
#include <string>

namespace punctuate {

// The shortest text that reads back as the same number.
template <std::floating_point Number>
std::string NumberText(Number value) {
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, value).ptr};
}

}  // namespace punctuate
