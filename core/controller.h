#pragma once

#include <string>

#include "core/status.h"
#include "punctuate/v1/world.pb.h"

namespace punctuate {

// Reads a controller as people type it. Bits may be grouped with spaces or underscores. A vector's
// numbers are set apart by commas or spaces, and may be in square brackets.
absl::StatusOr<v1::Controller> ParseController(const v1::Encoding& encoding,
                                               absl::string_view text);

// Fails with the cause unless the controller fits the encoding.
absl::Status CheckController(const v1::Encoding& encoding, const v1::Controller& controller);

// The inverse of ParseController.
std::string ControllerText(const v1::Controller& controller);

// For people, as in "bit strings".
const char* KindOf(const v1::Encoding& encoding);

}  // namespace punctuate
