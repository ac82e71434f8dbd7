#pragma once

#include <google/protobuf/util/json_util.h>

#include <string>

#include "core/status.h"

namespace punctuate {

// On one line, with the proto file's own field names.
inline absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message,
                                          bool with_zeros = true) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
#if GOOGLE_PROTOBUF_VERSION >= 5026000
  options.always_print_fields_with_no_presence = with_zeros;
#else
  options.always_print_primitive_fields = with_zeros;
#endif
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(message, &json, options);
  if (!status.ok()) return absl::InternalError("cannot write JSON: " + status.ToString());
  return json;
}

}  // namespace punctuate
