#pragma once

#include <absl/strings/str_join.h>

#include <iterator>
#include <string>

#include "core/config.h"

// A registry's line for a constant that another file defines as `extern const Kind name`. It
// declares the constant too, so that a variant needs no header.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a declaration.
#define PUNCTUATE_LISTED(Kind, name) \
  [] {                               \
    extern const Kind name;          \
    return name;                     \
  }()
// NOLINTEND(bugprone-macro-parentheses)

namespace punctuate {

// Finds the entry of a registry whose `name` is the value of the option `key`, or lists the
// choices.
template <typename Entries>
auto FindByName(const Entries& entries, absl::string_view key, const std::string& name)
    -> absl::StatusOr<decltype(&*std::begin(entries))> {
  for (const auto& entry : entries) {
    if (SameName(entry.name, name)) return &entry;
  }
  const auto append_name = [](std::string* out, const auto& entry) { out->append(entry.name); };
  return BadOption(key, name, "must be one of ", absl::StrJoin(entries, ", ", append_name));
}

}  // namespace punctuate
