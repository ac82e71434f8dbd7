#pragma once

#include <google/protobuf/message.h>

#include <string>

namespace punctuate {

// Every option, defaults included, as YAML that ConfigReader reads back.
std::string ToYaml(const google::protobuf::Message& config);

// Sets every option that is at its default, so that a later release's defaults cannot change it.
void PinDefaults(google::protobuf::Message* config);

// For a pinned configuration that was stored: sets the options that it is too old to have.
void FillEarlierValues(google::protobuf::Message* config);

}  // namespace punctuate
