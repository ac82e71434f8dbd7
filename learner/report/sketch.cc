#include "learner/report/sketch.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/arduino_export.h"
#include "core/config.h"
#include "core/controller.h"
#include "core/program.h"
#include "learner/report/policy_code.h"
#include "learner/report/stored_task.h"

namespace punctuate::report {
namespace {

constexpr char kServoDriver[] =
#include "learner/report/servos.ino.inc"
    ;

struct StoredChampion {
  RunHeader header;
  // Either may be null.
  std::unique_ptr<Task> task;
  const ArduinoExport* arduino = nullptr;
  v1::Controller controller;
  // Holds nothing that a user wrote, which might end the comment.
  std::string comment;
};

absl::StatusOr<StoredChampion> ReadChampion(RunFile& file) {
  StoredChampion champion;
  ASSIGN_OR_RETURN(champion.header, file.ReadHeader());
  champion.task = TaskOf(champion.header);
  if (champion.task) champion.arduino = champion.task->arduino_export();
  ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, file.ReadCheckpoint());
  const v1::Champion& stored = checkpoint.champion();
  if (stored.controller().empty()) return BadInput(file.path(), " has no champion");
  ASSIGN_OR_RETURN(champion.controller,
                   ParseController(champion.header.robot.encoding(), stored.controller()));
  champion.comment =
      absl::StrFormat("// A champion, from Punctuate %s. Seed %d; estimated fitness %.3g.\n// %s\n",
                      Build(), champion.header.experiment.seed(), stored.estimated_fitness(),
                      ControllerText(champion.controller));
  return champion;
}

absl::StatusOr<std::string> ControllerCode(const StoredChampion& champion) {
  const v1::Controller& controller = champion.controller;
  if (champion.arduino != nullptr) return champion.arduino->ControllerCode(controller);
  if (controller.has_policy()) return PolicyCode(controller.policy());
  if (controller.has_program()) {
    return BadInput("only the world of ", champion.header.robot.task(),
                    " knows what its programs do, so the champion cannot be written as code");
  }
  std::vector<std::string> values;
  for (const char bit : controller.bits()) values.emplace_back(1, bit);
  for (const double value : controller.vector().values()) {
    values.push_back(absl::StrFormat("%.17e", value));
  }
  return absl::StrFormat("const uint32_t kChampionSize = %d;\nconst %s kChampion[] = {\n    %s};\n",
                         values.size(), controller.has_bits() ? "uint8_t" : "double",
                         absl::StrJoin(values, ",\n    "));
}

}  // namespace

absl::StatusOr<std::string> ChampionText(RunFile& file) {
  ASSIGN_OR_RETURN(const StoredChampion champion, ReadChampion(file));
  return ControllerText(champion.controller) + "\n";
}

absl::StatusOr<std::string> ChampionHeader(RunFile& file) {
  ASSIGN_OR_RETURN(const StoredChampion champion, ReadChampion(file));
  ASSIGN_OR_RETURN(const std::string code, ControllerCode(champion));
  return absl::StrCat(champion.comment, "#pragma once\n\n#include <stdint.h>\n\n", code);
}

absl::StatusOr<std::string> ChampionSketch(RunFile& file, const std::string& rig_file) {
  ASSIGN_OR_RETURN(const StoredChampion champion, ReadChampion(file));
  if (champion.arduino == nullptr) {
    return BadInput("Punctuate does not know how the robot of ", champion.header.robot.task(),
                    " is wired, or how a board alone would get this champion's inputs, so there is "
                    "no sketch; try --champion header");
  }
  v1::Rig rig;
  if (!rig_file.empty()) {
    RETURN_IF_ERROR(ConfigReader(&rig).ReadFile(rig_file));
    if (!SameName(rig.task(), champion.header.robot.task())) {
      return BadInput(rig_file, " is a rig for ", rig.task(), ", not ",
                      champion.header.robot.task());
    }
  }
  ASSIGN_OR_RETURN(const std::string settings, champion.arduino->Settings(rig));
  ASSIGN_OR_RETURN(const std::string code, ControllerCode(champion));
  return absl::StrCat(champion.comment, "\n#include <Arduino.h>\n\n", settings, "\n", code, "\n",
                      kServoDriver, "\n", champion.arduino->Program());
}

}  // namespace punctuate::report
