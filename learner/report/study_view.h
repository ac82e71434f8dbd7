// A study leaves what a report needs in its results folder, so the report shows the arms and seeds
// that were really asked for.
#pragma once

#include <string>

#include "learner/study/plan.h"
#include "punctuate/v1/report.pb.h"

namespace punctuate::report {

// `view` already has what only the command knows: the name, the study's text and the curves.
absl::Status SaveStudyView(v1::StudyView view, const study::Plan& plan,
                           const v1::StudyReport& report, const std::string& folder);

absl::StatusOr<v1::StudyView> ReadStudyView(const std::string& folder);

}  // namespace punctuate::report
