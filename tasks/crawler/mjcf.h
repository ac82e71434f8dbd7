#pragma once

#include <string>

#include "tasks/crawler/body.h"

namespace punctuate::crawler {

// The floor's geom.
constexpr char kCarpet[] = "carpet";

// Compiles a body, with the floor added. It reads no file. A failure gives the line and the cause.
absl::StatusOr<ModelPointer> CompileMjcf(const std::string& xml);

}  // namespace punctuate::crawler
