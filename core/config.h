#pragma once

#include <google/protobuf/message.h>

#include <map>
#include <string>

#include "core/status.h"

namespace YAML {  // NOLINT(readability-identifier-naming)
class Node;
}

namespace punctuate {

// Reads YAML into a configuration message, by the rules declared in its proto file. Every failure
// is INVALID_ARGUMENT and names the place, the key, the value and the rule.
class ConfigReader {
 public:
  static constexpr size_t kMaxBytes = 1 << 20;

  // `config` must outlive the reader.
  explicit ConfigReader(google::protobuf::Message* config) : config_(config) {}

  absl::Status ReadFile(const std::string& path);
  absl::Status ReadText(const std::string& yaml, const std::string& file_name);
  // Sets one dotted key from the command line. `flag` names it in messages.
  absl::Status Set(absl::string_view key, absl::string_view value, const std::string& flag);
  // Sets "KEY=VALUE", as --set does.
  absl::Status Assign(absl::string_view assignment);

  // Adds to a failure from BadOption the place where its key was given.
  absl::Status Locate(const absl::Status& status) const;

 private:
  absl::Status ReadSection(const YAML::Node& node, const std::string& file_name,
                           const std::string& prefix, google::protobuf::Message* section);

  google::protobuf::Message* config_;
  std::map<std::string, std::string> places_;
};

absl::Status BadOptionStatus(absl::string_view key, const std::string& message);

// For a rule that the proto file cannot state, such as one between two options.
template <typename Value, typename... Rule>
absl::Status BadOption(absl::string_view key, const Value& value, const Rule&... rule) {
  return BadOptionStatus(key, absl::StrCat(key, ": ", value, ": ", rule...));
}

// Names match whatever their letter case, and with - for _.
bool SameName(absl::string_view a, absl::string_view b);

}  // namespace punctuate
