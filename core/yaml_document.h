#pragma once

#include <yaml-cpp/yaml.h>

#include <string>

#include "core/status.h"

namespace punctuate {

// The one document in `text`, or null if there is none. It is within the limits of docs/running.md.
absl::StatusOr<YAML::Node> ParseYaml(const std::string& text, const std::string& file_name);

// "FILE:LINE".
std::string Place(const std::string& file_name, const YAML::Mark& mark);

}  // namespace punctuate
