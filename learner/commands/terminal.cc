#include "learner/commands/terminal.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "core/counted.h"
#include "core/json.h"
#include "learner/run/run_control.h"

namespace punctuate {
namespace {

std::string RobotText(const v1::RunStatus& status, const v1::RobotStatus& robot) {
  std::string text = Words(v1::RobotStatus::State_Name(robot.state()));
  if (robot.state() == v1::RobotStatus::MAY_BE_MOVING) absl::AsciiStrToUpper(&text);
  if (!robot.reason().empty()) absl::StrAppend(&text, ": ", robot.reason());
  if (robot.state() == v1::RobotStatus::FAULT)
    text += "; put it right, then run: " + status.continue_command();
  return text;
}

std::string TimeText(const v1::RunStatus& status) {
  return absl::StrCat(RobotTime(status.robot_seconds_used()), " used, ",
                      RobotTime(status.robot_seconds_left()), " left");
}

std::string GenerationText(const v1::RunStatus& status) {
  if (status.generation_limit() == 0) return absl::StrCat(status.generation());
  return absl::StrCat(status.generation(), "/", status.generation_limit());
}

std::string StateText(const v1::RunStatus& status) {
  if (!status.has_thinking_seconds()) return Words(v1::RunStatus::State_Name(status.state()));
  return absl::StrCat("thinking, at most ", RobotTime(std::ceil(status.thinking_seconds())),
                      " more");
}

// It says 0% or 100% only for none or all.
std::string Percent(double share) {
  const double percent = 100 * std::clamp(share, 0.0, 1.0);
  if (percent == 0 || percent == 100 || (percent >= 1 && percent <= 99)) {
    return absl::StrFormat("%.0f%%", percent);
  }
  return absl::StrFormat("%.1f%%", std::clamp(percent, 0.1, 99.9));
}

std::string ProgressText(const v1::RunStatus& status) {
  std::string text = absl::StrCat("gen ", GenerationText(status), " | robot ", TimeText(status));
  if (status.has_champion()) {
    // Kept short, since what follows may be a call for help.
    const double fitness = status.champion().estimated_fitness();
    const uint32_t perfect = status.perfect_fitness();
    absl::StrAppend(&text, " | fitness ", FitnessText(fitness, /*perfect=*/0));
    if (perfect > 0) absl::StrAppend(&text, " of ", perfect, " (", Percent(fitness / perfect), ")");
  }
  absl::StrAppend(&text, " | ", StateText(status));
  if (!status.gate().empty()) text += " | gate shut";
  if (!status.help().empty()) absl::StrAppend(&text, " | ", status.help());
  for (const v1::RobotStatus& robot : status.robots()) {
    if (robot.state() == v1::RobotStatus::READY) continue;
    absl::StrAppend(&text, " | ", robot.address(), " ", RobotText(status, robot));
  }
  return text;
}

}  // namespace

std::string Words(const std::string& enum_name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(enum_name), {{"_", " "}});
}

std::string RobotTime(double seconds) {
  if (seconds < 120) return absl::StrFormat("%.0f s", seconds);
  if (seconds < 2 * 3600) return absl::StrFormat("%.1f min", seconds / 60);
  return absl::StrFormat("%.1f h", seconds / 3600);
}

std::string FitnessText(double fitness, uint32_t perfect, const v1::Interval* interval) {
  // Two decimals, or more for a small fitness or a narrow interval, whatever the score's unit.
  const double width = interval == nullptr ? 0 : interval->high() - interval->low();
  const double detail = width > 0 ? width : std::abs(fitness);
  const int decimals =
      detail > 0 ? std::max(1 - static_cast<int>(std::floor(std::log10(detail))), 2) : 2;
  const auto text = [&](double value) {
    return decimals <= 9 ? absl::StrFormat("%.*f", decimals, value)
                         : absl::StrFormat("%.6g", value);
  };
  std::string words = text(fitness);
  if (perfect > 0) {
    absl::StrAppend(&words, " of ", perfect, " (", Percent(fitness / perfect),
                    " of episodes completed)");
  }
  if (interval == nullptr) return words;
  const std::string range =
      absl::StrCat("95% interval ", text(interval->low()), " to ", text(interval->high()));
  return perfect > 0 ? absl::StrCat(words, ", ", range) : absl::StrCat(words, " (", range, ")");
}

std::string StatusText(const v1::RunStatus& status) {
  std::string text;
  const auto line = [&](const char* label, const auto&... parts) {
    absl::StrAppendFormat(&text, "%-12s%s\n", label, absl::StrCat(parts...));
  };
  line("State", StateText(status), status.reason().empty() ? "" : ": ", status.reason());
  if (!status.help().empty()) line("Help", status.help());
  if (!status.gate().empty()) line("Gate", "shut: ", status.gate());
  line("Run", status.run_file(), " (", status.task(), ", ", status.strategy(), ")");
  line("Generation", GenerationText(status));
  line("Robot time", TimeText(status), "; ", Counted(status.robot_episodes(), "episode"), " in ",
       Counted(status.robot_trials(), "trial"));
  if (status.aborted_seconds() > 0) line("Aborted", RobotTime(status.aborted_seconds()));
  for (const v1::RobotStatus& robot : status.robots()) {
    line("Robot", robot.address(), " (", robot.name(), ") ", RobotText(status, robot));
  }
  if (status.has_champion()) {
    const v1::Champion& champion = status.champion();
    line("Champion", champion.controller());
    line("Fitness",
         FitnessText(champion.estimated_fitness(), status.perfect_fitness(),
                     champion.has_interval() ? &champion.interval() : nullptr),
         ", from ", champion.basis());
    const char* label = "The robot";
    for (const std::string& finding : champion.findings()) line(std::exchange(label, ""), finding);
  }
  return text;
}

std::string JsonLine(const google::protobuf::Message& message) {
  const absl::StatusOr<std::string> json = ToJson(message);
  // Programs then exit with a failure.
  if (!json.ok()) std::cout.setstate(std::ios::failbit);
  return json.value_or("") + "\n";
}

std::string ShellWord(const std::string& text) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || absl::string_view("+,-./:@_").find(c) != std::string::npos;
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) return text;
  return "'" + absl::StrReplaceAll(text, {{"'", "'\\''"}}) + "'";
}

void ProgressLine::Show(const v1::RunStatus& status) {
  constexpr double kLogSeconds = 2;
  const std::string text = ProgressText(status);
  const bool working =
      status.state() == v1::RunStatus::SEARCHING || status.state() == v1::RunStatus::ON_ROBOT;
  if (winsize window{}; ioctl(fileno(stream_), TIOCGWINSZ, &window) == 0) {
    // A line that wraps cannot be redrawn.
    const size_t width = window.ws_col > 0 ? window.ws_col - 1 : text.size();
    absl::FPrintF(stream_, "\r\033[K%s%s", text.substr(0, width), HasEnded(status) ? "\n" : "");
  } else if (text != shown_ &&
             (!working || !was_working_ || since_shown_.Seconds() > kLogSeconds)) {
    absl::FPrintF(stream_, "%s\n", text);
    shown_ = text;
    since_shown_ = {};
  }
  was_working_ = working;
  std::fflush(stream_);
}

ProgressBar::~ProgressBar() {
  if (isatty(fileno(stream_)) != 0) std::fputs("\r\033[K", stream_);
}

void ProgressBar::Show(const char* stage, double share) {
  constexpr int kWidth = 30;
  const std::string done(std::lround(share * kWidth), '#');
  const std::string text = absl::StrFormat("[%-*s] %3.0f%% %s", kWidth, done, 100 * share, stage);
  if (isatty(fileno(stream_)) != 0) {
    absl::FPrintF(stream_, "\r\033[K%s", text);
  } else if (std::exchange(stage_, stage) != stage) {
    absl::FPrintF(stream_, "%s\n", text);
  }
  std::fflush(stream_);
}

}  // namespace punctuate
