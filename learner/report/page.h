#pragma once

#include <string>

#include "core/status.h"
#include "punctuate/v1/report.pb.h"

namespace punctuate::report {

// As the page reads it. It holds no '<', so no text in it can end a script element.
absl::StatusOr<std::string> PageJson(const google::protobuf::Message& message);

// The page with the report inside it.
absl::StatusOr<std::string> ReportHtml(const v1::Report& report);

// Whether the file is one that ReportHtml gave.
bool IsReportFile(const std::string& path);

}  // namespace punctuate::report
