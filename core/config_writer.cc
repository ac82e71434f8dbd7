#include "core/config_writer.h"

#include <yaml-cpp/yaml.h>

#include <optional>

#include "core/config_value.h"
#include "punctuate/v1/options.pb.h"

namespace punctuate {
namespace {

void Emit(const google::protobuf::Message& section, YAML::Emitter& out) {
  const auto* reflection = section.GetReflection();
  out << YAML::BeginMap;
  for (const auto* field : FieldsOf(*section.GetDescriptor())) {
    out << std::string(field->name());
    if (field->message_type() != nullptr && field->is_repeated()) {
      out << YAML::BeginSeq;
      for (int item = 0; item < reflection->FieldSize(section, field); ++item) {
        Emit(reflection->GetRepeatedMessage(section, field, item), out);
      }
      out << YAML::EndSeq;
    } else if (field->message_type() != nullptr) {
      Emit(reflection->GetMessage(section, field), out);
    } else if (field->is_repeated()) {
      out << YAML::Flow << YAML::BeginSeq;
      for (int item = 0; item < reflection->FieldSize(section, field); ++item) {
        out << ValueText(section, *field, item);
      }
      out << YAML::EndSeq;
    } else {
      out << ValueText(section, *field);
    }
  }
  out << YAML::EndMap;
}

// Calls `fill` with each section and each of its options that is not set.
template <typename Fill>
void ForEachUnset(google::protobuf::Message* config, const Fill& fill) {
  const auto* reflection = config->GetReflection();
  for (const auto* field : FieldsOf(*config->GetDescriptor())) {
    if (field->message_type() != nullptr && field->is_repeated()) {
      for (int item = 0; item < reflection->FieldSize(*config, field); ++item) {
        ForEachUnset(reflection->MutableRepeatedMessage(config, field, item), fill);
      }
    } else if (field->message_type() != nullptr) {
      ForEachUnset(reflection->MutableMessage(config, field), fill);
    } else if (field->has_default_value() && !reflection->HasField(*config, field)) {
      // A test holds every default to its own rule.
      if (const std::optional<std::string> text = fill(*config, *field)) {
        SetValue(std::string(field->name()), *text, *field, config).IgnoreError();
      }
    }
  }
}

}  // namespace

std::string ToYaml(const google::protobuf::Message& config) {
  YAML::Emitter out;
  Emit(config, out);
  return std::string(out.c_str()) + "\n";
}

void PinDefaults(google::protobuf::Message* config) {
  ForEachUnset(config, [](const auto& section, const auto& field) {
    return std::optional(ValueText(section, field));
  });
}

void FillEarlierValues(google::protobuf::Message* config) {
  ForEachUnset(config, [](const auto& /*section*/, const auto& field) {
    const v1::Rule& rule = field.options().GetExtension(v1::rule);
    return rule.has_earlier() ? std::optional(rule.earlier()) : std::nullopt;
  });
}

}  // namespace punctuate
