#include <google/protobuf/struct.pb.h>
#include <rapidcheck/gtest.h>

#include <sstream>

#include "core/controller.h"
#include "learner/report/row_writer.h"
#include "tests/report/runs.h"

namespace punctuate {
namespace {

using testing::ElementsAre;

TEST_F(Reports, ExportTidyTables) {
  WriteOutsideRun(scratch.Path("a.run"), 2);
  EXPECT_THAT(
      Export("a.run", {"--table", "trials"}),
      ElementsAre("trial,punctuation,episodes_planned,episodes_scored,robot_seconds,"
                  "model_fitness,robot_fitness,reference,reference_fitness,"
                  "relative_fitness,controller",
                  R"(1,1,1,1,6,2,1,,,,"[-0.5,0.25]")", R"(2,2,1,1,6,4,2,,,,"[-0.5,0.25]")"));
  EXPECT_THAT(Export("a.run", {"--table", "Episodes"}),
              ElementsAre("trial,episode,robot,score,robot_seconds,restored,score_2",
                          "1,1,1,1,6,FALSE,0.5", "2,1,1,2,6,FALSE,0.5"));
  EXPECT_THAT(Export("a.run", {"--table", "traces"}),
              ElementsAre(R"csv(trial,episode,row,angle,"'=SUM(1,""2"")")csv", "1,1,1,0.1,1",
                          "1,1,2,,-2", "1,1,3,0.3,3", "2,1,1,0.1,1", "2,1,2,,-2", "2,1,3,0.3,3"));
  EXPECT_EQ(Export("a.run", {"--table", "readings"})[7], "4,1,24,1,4,,undecided,TRUE,FALSE");

  Export("a.run", {"--table", "traces", "-o", "traces.jsonl"});
  const std::vector<std::string> lines =
      absl::StrSplit(ReadFile(scratch.Path("traces.jsonl")), '\n');
  const auto row = FromJson<google::protobuf::Struct>(lines[1]);
  EXPECT_TRUE(row.fields().at("angle").has_null_value());
  EXPECT_EQ(row.fields().at(kFormula).number_value(), -2);
}

TEST_F(Reports, ExportEveryRowWithControllersThatStayText) {
  const v1::RunSummary summary =
      Summary(LearnSmall("a.run") + Command{"--set", "genetic.population=170"});
  EXPECT_EQ(Export("a.run", {"--table", "trials"}).size(), 1 + summary.robot_trials());
  EXPECT_EQ(Export("a.run", {"--table", "episodes", "--format", "jsonl"}).size(),
            summary.robot_episodes());

  const auto file = Must(RunFile::Open(scratch.Path("a.run"), Database::Access::kRead));
  const v1::Generation fifth = Must(file->ReadGenerations(4, 1))[0];
  const std::vector<std::string> cells =
      absl::StrSplit(Export("a.run", {"--table", "generations"})[5], ',');
  EXPECT_EQ(std::stod(cells[3]), fifth.model().mean());
  EXPECT_EQ(std::stod(cells[7]), fifth.robot().mean());
  EXPECT_THAT(cells[8], testing::MatchesRegex("([01]{8} ){7}[01]{8}"));
  EXPECT_EQ(Must(ParseController(Must(file->ReadHeader()).robot.encoding(), cells[8])).bits(),
            fifth.best_controller());
}

std::string OneCell(report::TableFormat format, const std::string& text) {
  std::ostringstream out;
  report::RowWriter(format, {"c"}, out).Add(text);
  return out.str();
}

TEST(CsvCells, LeaveANegativeNumberAloneButNotASum) {
  EXPECT_EQ(OneCell(report::TableFormat::kCsv, "-59.1"), "c\n-59.1\n");
  EXPECT_EQ(OneCell(report::TableFormat::kCsv, "-59.1+A1"), "c\n\"'-59.1+A1\"\n");
}

RC_GTEST_PROP(RowWriter, KeepsAnyTextAsText, ()) {
  const auto text = *rc::gen::nonEmpty(
      rc::gen::container<std::string>(rc::gen::elementOf(std::string("=+-@ \t\r\n\",;\\\x01'a"))));
  const std::string line = OneCell(report::TableFormat::kJsonLines, text);
  RC_ASSERT(line.find('\n') == line.size() - 1);
  RC_ASSERT(FromJson<google::protobuf::Struct>(line).fields().at("c").string_value() == text);

  // Read back by the rules of RFC 4180.
  const std::string csv = OneCell(report::TableFormat::kCsv, text);
  std::string cell;
  bool quoted = false;
  for (size_t i = 2; i + 1 < csv.size(); ++i) {
    RC_ASSERT(quoted || (csv[i] != ',' && csv[i] != '\n' && csv[i] != '\r'));
    const bool doubled = quoted && csv[i] == '"' && csv[i + 1] == '"';
    if (csv[i] != '"' || doubled) {
      cell += csv[i];
      i += doubled;
    } else {
      quoted = !quoted;
    }
  }
  RC_ASSERT(!quoted && (cell == text || cell == "'" + text));
  const size_t first = cell.find_first_not_of(" \t\r\n");
  RC_ASSERT(first == std::string::npos || cell.find_first_of("=+-@") != first);
}

}  // namespace
}  // namespace punctuate
