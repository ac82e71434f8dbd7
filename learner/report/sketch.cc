#include "learner/report/sketch.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <cmath>

#include "core/config.h"
#include "core/controller.h"
#include "core/program.h"
#include "learner/report/embedded.h"
#include "learner/report/task_views.h"
#include "punctuate/v1/rig.pb.h"
#include "tasks/crawler/interpreter.h"

namespace punctuate::report {
namespace {

struct StoredChampion {
  RunHeader header;
  v1::Controller controller;
  // Holds nothing that a user wrote, which might end the comment.
  std::string comment;
};

absl::StatusOr<StoredChampion> ReadChampion(RunFile& file) {
  StoredChampion champion;
  ASSIGN_OR_RETURN(champion.header, file.ReadHeader());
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

std::string BoxPushTable(const v1::Controller& controller) {
  constexpr const char* kNames[] = {"kForward", "kLeft", "kRight"};
  const std::vector<uint32_t> actions = ActionsOf(controller);
  std::string rows;
  for (size_t i = 0; i < actions.size(); i += 4) {
    absl::StrAppendFormat(&rows, "    {%s, %s, %s, %s},  // Section %d\n", kNames[actions[i + 3]],
                          kNames[actions[i]], kNames[actions[i + 1]], kNames[actions[i + 2]],
                          i / 4 + 1);
  }
  return absl::StrCat(R"(enum ChampionAction : uint8_t { kForward, kLeft, kRight };

// On seeing nothing, the box, a wall, and both.
const ChampionAction kChampionActions[9][4] = {
)",
                      rows, R"(};

// Ask ten times a second. Sections are numbered 1 to 9 in reading order, as seen from above.
inline ChampionAction ChampionDecides(uint8_t section, bool box_seen, bool wall_seen) {
  return kChampionActions[section - 1][(box_seen ? 1 : 0) + (wall_seen ? 2 : 0)];
}
)");
}

// A program reads no sensor, so the interpreter's own schedule is all that there is to it.
absl::StatusOr<std::string> CrawlerTable(const StoredChampion& champion) {
  ASSIGN_OR_RETURN(const v1::Gait gait,
                   GaitOf(champion.header.experiment.crawler(), champion.controller));
  std::vector<std::string> rows;
  for (const v1::Gait::Command& command : gait.commands()) {
    rows.push_back(absl::StrFormat("    {%.0fUL, %d, %d},\n", command.seconds() * 1e6,
                                   command.servo(), std::lround(command.degrees() * 100)));
  }
  if (rows.empty()) return BadInput("the champion moves no servo");
  return absl::StrFormat(R"(#ifdef __AVR__
#include <avr/pgmspace.h>
#define CHAMPION_IN_FLASH PROGMEM
#else
#define CHAMPION_IN_FLASH
#endif

struct ChampionCommand {
  // Since the execution began.
  uint32_t microseconds;
  uint8_t servo;
  // From the servo's centre.
  int16_t centidegrees;
};

// One execution of the program, to be repeated. On an AVR, read it with memcpy_P.
const uint32_t kChampionMicroseconds = %.0fUL;
const uint16_t kChampionCommandCount = %d;
const ChampionCommand kChampionCommands[] CHAMPION_IN_FLASH = {
%s};
)",
                         gait.seconds() * 1e6, rows.size(), absl::StrJoin(rows, ""));
}

absl::StatusOr<std::string> ControllerCode(const StoredChampion& champion) {
  const v1::Controller& controller = champion.controller;
  if (IsBoxPush(champion.header.robot)) return BoxPushTable(controller);
  if (IsCrawler(champion.header.robot)) return CrawlerTable(champion);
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

std::string BoardSettings(const v1::ArduinoBoard& board) {
  const bool one_pin = board.sonar() == v1::ArduinoBoard::PING;
  const auto millimetres = [](double metres) { return std::lround(1000 * metres); };
  return absl::StrFormat(
      R"(// The left wheel, then the right. Pulses are in microseconds.
const uint8_t kServoPins[] = {%d, %d};
const int16_t kTrims[] = {%d, %d};
const bool kReversed[] = {%d, %d};
const int16_t kForwardPulse = %d;
const int16_t kTurnPulse = %d;
// Trigger, then echo. On a PING))) they are the same pin.
const uint8_t kLowerSonarPins[] = {%d, %d};
const uint8_t kUpperSonarPins[] = {%d, %d};
// In millimetres.
const uint16_t kBoxRange = %d;
const uint16_t kWallRange = %d;
const uint16_t kBoxMargin = %d;
)",
      board.left_servo_pin(), board.right_servo_pin(), board.left_trim(), board.right_trim(),
      board.left_reversed(), board.right_reversed(), board.forward_pulse(), board.turn_pulse(),
      board.lower_sonar_pin(), one_pin ? board.lower_sonar_pin() : board.lower_echo_pin(),
      board.upper_sonar_pin(), one_pin ? board.upper_sonar_pin() : board.upper_echo_pin(),
      millimetres(board.box_range()), millimetres(board.wall_range()),
      millimetres(board.box_margin()));
}

absl::StatusOr<std::string> CrawlerSettings(const v1::CrawlerRig& rig) {
  if (!rig.servos().empty() && rig.servos_size() != crawler::kServos) {
    return BadOption("crawler.servos", rig.servos_size(), "must list ", crawler::kServos,
                     " servos, or none");
  }
  std::string rows;
  for (int i = 0; i < crawler::kServos; ++i) {
    const auto& servo = rig.servos().empty() ? v1::CrawlerServo::default_instance() : rig.servos(i);
    absl::StrAppendFormat(&rows, "    {%.0f, %.0f, %.0f, %g},\n", servo.centre(), servo.min_pulse(),
                          servo.max_pulse(), (servo.reversed() ? -1 : 1) * rig.pulse_per_degree());
  }
  return absl::StrCat(
      R"(// In microseconds. per_degree is negative for a servo that turns the other way.
struct ServoPulses {
  int16_t centre;
  int16_t least;
  int16_t greatest;
  float per_degree;
};

// Servos 0 to 6.
const uint8_t kServoPins[] = {2, 3, 4, 5, 6, 7, 8};
const ServoPulses kServoPulses[] = {
)",
      rows, "};\n");
}

}  // namespace

absl::StatusOr<std::string> ChampionHeader(RunFile& file) {
  ASSIGN_OR_RETURN(const StoredChampion champion, ReadChampion(file));
  ASSIGN_OR_RETURN(const std::string code, ControllerCode(champion));
  return absl::StrCat(champion.comment, "#pragma once\n\n#include <stdint.h>\n\n", code);
}

absl::StatusOr<std::string> ChampionSketch(RunFile& file, const std::string& rig_file) {
  ASSIGN_OR_RETURN(const StoredChampion champion, ReadChampion(file));
  const bool box_push = IsBoxPush(champion.header.robot);
  if (!box_push && !IsCrawler(champion.header.robot)) {
    return BadInput("Punctuate does not know how the robot of ", champion.header.robot.task(),
                    " is wired, so there is no sketch; try --champion header");
  }
  v1::Rig rig;
  if (!rig_file.empty()) {
    RETURN_IF_ERROR(ConfigReader(&rig).ReadFile(rig_file));
    if (!SameName(rig.task(), champion.header.robot.task())) {
      return BadInput(rig_file, " is a rig for ", rig.task(), ", not ",
                      champion.header.robot.task());
    }
  }
  ASSIGN_OR_RETURN(const std::string settings, box_push ? BoardSettings(rig.arduino().board())
                                                        : CrawlerSettings(rig.crawler()));
  ASSIGN_OR_RETURN(const std::string code, ControllerCode(champion));
  return absl::StrCat(champion.comment, "\n#include <Arduino.h>\n\n", settings, "\n", code, "\n",
                      kServoPulses, "\n", box_push ? kBoxPushSketch : kCrawlerSketch);
}

}  // namespace punctuate::report
