#include "learner/study/experiment_key.h"

#include <absl/strings/str_cat.h>
#include <yaml-cpp/yaml.h>

#include "core/config_writer.h"

namespace punctuate::study {
namespace {

constexpr char kSpelledOut[] =
#include "proto/study_key.yaml.inc"
    ;

void EmitSpelledOut(const YAML::Node& names, const YAML::Node& value, YAML::Emitter& out) {
  if (names.IsMap()) {
    out << YAML::BeginMap;
    for (const auto& name : names) {
      EmitSpelledOut(name.second, value[name.first.Scalar()], out << name.first.Scalar());
    }
    out << YAML::EndMap;
  } else if (value.IsSequence()) {
    out << YAML::Flow << YAML::BeginSeq;
    for (const YAML::Node& item : value) out << item.Scalar();
    out << YAML::EndSeq;
  } else {
    out << value.Scalar();
  }
}

// A line for each of the section's other options that differs from its default.
std::string OtherOptions(const YAML::Node& names, const YAML::Node& section,
                         const YAML::Node& defaults, const std::string& path) {
  std::string lines;
  for (const auto& option : section) {
    const std::string& name = option.first.Scalar();
    const bool spelled_out = names.IsMap() && names[name];
    if (option.second.IsMap()) {
      lines += OtherOptions(spelled_out ? names[name] : YAML::Node(), option.second, defaults[name],
                            absl::StrCat(path, name, "."));
    } else if (!spelled_out && Dump(option.second) != Dump(defaults[name])) {
      absl::StrAppend(&lines, path, name, "=", Dump(option.second), "\n");
    }
  }
  return lines;
}

}  // namespace

std::string ExperimentKey(const v1::Experiment& experiment) {
  // A node is not safe to share among threads, even to read.
  thread_local const YAML::Node names = YAML::Load(kSpelledOut);
  // An option is left out of a key where it has the value that older keys stand for.
  thread_local const YAML::Node defaults = [] {
    v1::Experiment earlier;
    FillEarlierValues(&earlier);
    return YAML::Load(ToYaml(earlier));
  }();
  const YAML::Node options = YAML::Load(ToYaml(experiment));
  YAML::Emitter out;
  EmitSpelledOut(names, options, out);
  return absl::StrCat(out.c_str(), "\n", OtherOptions(names, options, defaults, ""));
}

}  // namespace punctuate::study
