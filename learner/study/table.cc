#include "learner/study/table.h"

#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/config_value.h"
#include "learner/study/groups.h"
#include "learner/study/true_robot.h"

namespace punctuate::study {
namespace {

// The first line is the heading.
using Table = std::vector<std::vector<std::string>>;

size_t Characters(const std::string& utf8) {
  return std::count_if(utf8.begin(), utf8.end(), [](char c) { return (c & 0xC0) != 0x80; });
}

// Leaves out the columns that have only a heading.
std::string Render(const std::string& title, Table table) {
  if (table.size() == 1) return "";
  const size_t columns = table[0].size();
  for (auto& line : table) line.resize(columns);
  std::vector<std::string> lines(table.size() + 1, "|");
  for (size_t column = 0; column < columns; ++column) {
    size_t width = 0;
    for (size_t i = 1; i < table.size(); ++i) width = std::max(width, Characters(table[i][column]));
    if (width == 0) continue;
    width = std::max(width, Characters(table[0][column]));
    lines[1] += std::string(width + 2, '-') + "|";
    for (size_t i = 0; i < table.size(); ++i) {
      const std::string& text = table[i][column];
      absl::StrAppend(&lines[i == 0 ? 0 : i + 1], " ", text,
                      std::string(width - Characters(text), ' '), " |");
    }
  }
  return absl::StrCat("\n", title, "\n\n", absl::StrJoin(lines, "\n"), "\n");
}

std::string Fixed(double value, int decimals) { return absl::StrFormat("%.*f", decimals, value); }

std::string PlusMinus(const v1::Estimate& estimate, double scale = 1, int decimals = 2) {
  const std::string value = Fixed(estimate.value() * scale, decimals);
  return estimate.has_margin() ? value + " ± " + Fixed(estimate.margin() * scale, decimals) : value;
}

std::string BudgetText(double minutes) { return DurationText(std::round(minutes * 60e3) / 1e3); }

std::string RobotTimeText(double minutes) {
  if (minutes > 0 && minutes < 2) return Fixed(minutes * 60, 1) + " s";
  return minutes < 120 ? Fixed(minutes, 1) + " min" : Fixed(minutes / 60, 1) + " h";
}

std::string When(bool applies, const std::string& text) { return applies ? text : ""; }

std::vector<std::string> Line(const v1::StudyRow& row, bool name_baseline) {
  if (row.has_refused()) return {row.arm(), BudgetText(row.budget_minutes()), "", "too small"};
  return {
      row.arm(),
      BudgetText(row.budget_minutes()),
      absl::StrCat(row.runs()),
      PlusMinus(row.true_fitness()),
      row.has_perfect_fitness() ? PlusMinus(row.true_fitness(), 100.0 / row.perfect_fitness(), 1)
                                : "",
      When(name_baseline, row.baseline()),
      When(row.has_difference(),
           When(!std::signbit(row.difference().value()), "+") + PlusMinus(row.difference())),
      When(row.has_p_value(), row.p_value() < 0.001 ? "<0.001" : Fixed(row.p_value(), 3)),
      When(row.has_share_of_oracle(), PlusMinus(row.share_of_oracle(), 100, 1)),
      When(row.has_gap_closed(), PlusMinus(row.gap_closed(), 100, 0)),
      RobotTimeText(row.robot_minutes()),
      When(row.intervals() > 0, absl::StrCat(row.intervals_held(), "/", row.intervals())),
      When(row.has_mean_half_width(), Fixed(row.mean_half_width(), 2)),
      When(row.has_alarms_per_ten_hours(), Fixed(row.alarms_per_ten_hours(), 2)),
      When(row.has_cpu_seconds(), Fixed(row.cpu_seconds(), 2)),
      When(row.has_cpu_share(), Fixed(row.cpu_share() * 100, 3)),
  };
}

// The different values that `field` gives for the items, in order, without the empty one.
template <typename Items, typename Field>
std::vector<std::string> Distinct(const Items& items, const Field& field) {
  std::vector<std::string> values;
  for (const auto& item : items) {
    const std::string& value = field(item);
    if (!value.empty() && std::find(values.begin(), values.end(), value) == values.end()) {
      values.push_back(value);
    }
  }
  return values;
}

// Most worlds have no use for gaps, and the default's name would only mislead.
bool NamesGaps(const v1::StudyReport& report) {
  return std::ranges::any_of(report.rows(), [&](const v1::StudyRow& row) {
    return !row.has_world() || row.gap() != report.rows(0).gap();
  });
}

// The world and the gap of a row or an arrival.
template <typename Item>
std::string PlaceOf(const v1::StudyReport& report, const Item& item) {
  if (!item.has_world()) return item.gap();
  return item.world() + When(NamesGaps(report), ", gap " + item.gap());
}

std::string PlaceTable(const v1::StudyReport& report, const std::string& place) {
  const auto& rows = report.rows();
  const auto baselines = Distinct(
      rows, [&](const auto& row) { return When(PlaceOf(report, row) == place, row.baseline()); });
  Table table = {{"Arm", "Budget", "Runs", "True fitness", "% completed", "Baseline", "Difference",
                  "p", "% of oracle", "% gap closed", "Robot time", "Held", "Half-width",
                  "Alarms/10 h", "CPU s", "CPU %"}};
  for (const v1::StudyRow& row : rows) {
    if (PlaceOf(report, row) == place) table.push_back(Line(row, baselines.size() > 1));
  }
  return Render((rows[0].has_world() ? "World " : "Gap ") + place +
                    (baselines.size() == 1 ? ", against " + baselines[0] : ""),
                table);
}

struct Entry {
  std::string row, column, text;
};

// Rows and columns come in the order in which the entries first name them.
Table Grid(const std::string& corner, const std::vector<Entry>& entries) {
  const auto rows = Distinct(entries, [](const Entry& entry) { return entry.row; });
  const auto columns = Distinct(entries, [](const Entry& entry) { return entry.column; });
  Table table = {{corner}};
  table[0].insert(table[0].end(), columns.begin(), columns.end());
  for (const std::string& row : rows) table.emplace_back(columns.size() + 1)[0] = row;
  for (const auto& [row, column, text] : entries) {
    table[std::ranges::find(rows, row) - rows.begin() + 1]
         [std::ranges::find(columns, column) - columns.begin() + 1] = text;
  }
  return table;
}

std::string ArrivalTable(const v1::StudyReport& report) {
  std::vector<Entry> entries;
  for (const v1::StudyArrival& arrival : report.arrivals()) {
    const std::string budget = BudgetText(arrival.budget_minutes());
    entries.push_back({arrival.arm(), PlaceOf(report, arrival),
                       arrival.arrived() ? budget : "never (" + budget + ")"});
  }
  return Render(
      absl::StrCat("Smallest budget that reaches ", report.target() * 100, "% of the oracle"),
      Grid("Arm", entries));
}

std::string WorldTables(const v1::StudyReport& report) {
  std::vector<Entry> shares;
  std::vector<Entry> intervals;
  const auto add = [&](const std::string& name, const v1::StudyGroupRow& row) {
    const std::string column =
        row.arm() + When(NamesGaps(report), ", " + row.gap()) +
        When(row.has_budget_minutes(), ", " + BudgetText(row.budget_minutes()));
    if (row.has_share_of_oracle()) {
      shares.push_back({name, column, PlusMinus(row.share_of_oracle(), 100, 1)});
    }
    if (row.intervals() == 0) return;
    intervals.push_back({name, column,
                         absl::StrFormat("%d/%d (%.0f%%)", row.intervals_held(), row.intervals(),
                                         100.0 * row.intervals_held() / row.intervals())});
  };
  for (const v1::StudyRow& row : report.rows()) {
    if (row.has_world()) add(row.world(), AsGroup(report, row));
  }
  for (const v1::StudyGroupRow& row : report.groups()) add("Group: " + row.group(), row);
  return Render("% of the oracle in each world", Grid("World", shares)) +
         Render("Intervals that held the true fitness in each world", Grid("World", intervals));
}

std::string OracleTable(const v1::StudyReport& report) {
  Table table = {{"World", "Gaps", "Runs", "True fitness", "From", "Controller"}};
  for (const v1::OracleSummary& oracle : report.oracles()) {
    table.push_back({oracle.world(), When(NamesGaps(report), absl::StrJoin(oracle.gaps(), ", ")),
                     absl::StrCat(oracle.runs()), PlusMinus(oracle.true_fitness()), oracle.source(),
                     BriefController(oracle.controller())});
  }
  return Render("The oracle of each true robot", table);
}

// Explains those of the columns that `tables` has.
std::string ColumnsTable(const std::string& tables) {
  constexpr std::pair<const char*, const char*> kMeanings[] = {
      {"Runs", "How many seeds were run"},
      {"True fitness", "The champion's fitness on fresh episodes, which no strategy sees"},
      {"% completed", "The share of those episodes that it completes"},
      {"Baseline", "The arm that Difference and p compare with"},
      {"Difference", "True fitness less the baseline's, seed by seed"},
      {"p", "The chance of so large a difference between equally good arms, by a paired t-test"},
      {"% of oracle", "True fitness as a share of the best known controller's"},
      {"% gap closed", "How far it got from the search with no robot to the best known"},
      {"Robot time", "How much of the budget was spent"},
      {"Held", "Runs whose own 95% interval held the true fitness, of those that gave one"},
      {"Half-width", "The mean half-width of those intervals"},
      {"Alarms/10 h", "Changes of the robot that were reported, in ten hours of robot time"},
      {"CPU s", "Seconds of computing for one run"},
      {"CPU %", "That computing as a share of the robot time"}};
  Table table = {{"Column", "Meaning"}};
  for (const auto& [column, meaning] : kMeanings) {
    const auto has = [&, name = column](const char* after) {
      return absl::StrContains(tables, absl::StrCat("| ", name, after));
    };
    if (has(" |") || has("  ")) table.push_back({column, meaning});
  }
  return Render("What the columns mean", table);
}

}  // namespace

std::string ReportText(const v1::StudyReport& report) {
  std::string text =
      "All robots are simulated. Each figure is a mean over seeds, ± its 95% interval.\n";
  for (const std::string& place :
       Distinct(report.rows(), [&](const auto& row) { return PlaceOf(report, row); })) {
    text += PlaceTable(report, place);
  }
  text += ArrivalTable(report) + OracleTable(report) + WorldTables(report);
  return text + ColumnsTable(text);
}

}  // namespace punctuate::study
