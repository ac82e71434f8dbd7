#include "learner/report/page.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include <fstream>

#include "core/json.h"
#include "learner/report/embedded.h"

namespace punctuate::report {

absl::StatusOr<std::string> PageJson(const google::protobuf::Message& message) {
  ASSIGN_OR_RETURN(std::string json, ToJson(message));
  absl::StrReplaceAll({{"<", "\\u003c"}}, &json);
  return json;
}

absl::StatusOr<std::string> ReportHtml(const v1::Report& report) {
  constexpr absl::string_view kDataTag = R"(<script id="data" type="application/json">)";
  ASSIGN_OR_RETURN(const std::string json, PageJson(report));
  const absl::string_view page = kPage;
  const size_t place = page.find(kDataTag) + kDataTag.size();
  return absl::StrCat(page.substr(0, place), json, page.substr(place));
}

bool IsReportFile(const std::string& path) {
  std::string head(256, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return absl::StartsWith(head, "<!doctype html>") &&
         absl::StrContains(head, R"(<meta name="generator" content="Punctuate" />)");
}

}  // namespace punctuate::report
