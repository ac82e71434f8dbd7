#include "core/model/policy_options.h"

#include "core/config.h"
#include "core/model/policy.h"
#include "core/policy_text.h"

namespace punctuate {

absl::StatusOr<v1::Policy> FormFor(const v1::PolicyEncoding& encoding,
                                   const v1::ControllerOptions& options) {
  if (options.start().empty()) {
    if (options.form() == v1::ControllerOptions::OSCILLATORS) return BlankOscillators(encoding);
    const bool linear = options.form() == v1::ControllerOptions::LINEAR;
    return BlankNetwork(encoding, linear ? 0 : static_cast<int>(options.hidden_units()));
  }
  absl::StatusOr<v1::Policy> start = ParsePolicy(encoding, options.start(0));
  if (start.ok()) return start;
  return BadOptionStatus("controller.start",
                         absl::StrCat("controller.start: ", start.status().message()));
}

}  // namespace punctuate
