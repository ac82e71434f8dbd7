#include "core/config.h"

#include <rapidcheck.h>

#include <filesystem>

#include "core/config_value.h"
#include "core/config_writer.h"
#include "punctuate/v1/experiment.pb.h"
#include "punctuate/v1/rig.pb.h"
#include "tasks/box_push/box_push.pb.h"
#include "tasks/tasks.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace punctuate {
namespace {

absl::StatusOr<v1::Experiment> ReadExperiment(const std::string& yaml) {
  v1::Experiment experiment;
  RETURN_IF_ERROR(ConfigReader(&experiment).ReadText(yaml, "e.yaml"));
  return experiment;
}

TEST(Config, ReadsFilesAsPeopleSaveThem) {
  for (const char* yaml :
       {"budget: 90m\nbox_push:\n  goal: any_wall\n",
        "\xEF\xBB\xBF# note\r\nbudget: 1h30m  # more\r\n\r\nbox_push:\r\n    goal: any_wall\r\n",
        "# note\rbudget: 90m\rbox_push:\r  goal: any_wall\r",
        "---\nBudget: 90 min\nBOX-PUSH: {goal: Any-Wall}\ngenetic:\n...\n",
        "budget: '1.5H'\nbox_push: {goal: \"ANY_WALL\"}"}) {
    const v1::Experiment experiment = Must(ReadExperiment(yaml));
    EXPECT_EQ(experiment.budget(), 5400) << yaml;
    EXPECT_EQ(experiment.GetExtension(v1::box_push).goal(), v1::BoxPush::ANY_WALL) << yaml;
  }
}

TEST(Config, KeepsNumbersExact) {
  EXPECT_EQ(Must(ReadExperiment("seed: 18446744073709551615")).seed(), UINT64_MAX);
  EXPECT_EQ(Must(ReadExperiment("seed: 010")).seed(), 10);
  EXPECT_EQ(Must(ReadExperiment("generations: 1e3")).generations(), 1000);
}

TEST(Config, RefusalsNameThePlaceTheKeyTheValueAndTheRule) {
  const std::pair<std::string, std::string> cases[] = {
      {"\ngenetic:\n  populaton: 5",
       "e.yaml:3: unknown key 'genetic.populaton'; the keys here are population"},
      {"genetic:\n  population: 1",
       "e.yaml:2: genetic.population: 1: must be a whole number from 2 to 100000"},
      {"generations: 2.5", "generations: 2.5: must be a whole number"},
      {"seed: -1", "seed: -1: must be a whole number from 0"},
      {"budget: 60", "budget: 60: must be a time with its unit"},
      {"genetic: {mutation_rate: nan}", "nan: must be a number from 0 to 1"},
      {"box_push:\n  box_side: 0,6", "0,6: must be a number from 0.1 to 5 (m)"},
      {"box_push: {goal: moon}", "moon: must be one of any_corner, top_left"},
      {"seed: 1\nSeed: 2", "e.yaml:2: seed is given twice; the first is at e.yaml:1"},
      {"seed:", "seed has no value"},
      {"seed: [1, 2]", "seed holds a list"},
      {"genetic: 5", "expected 'key: value' lines under genetic"},
      {"seed: 1\n---\nseed: 2", "a second YAML document"},
      {"seed: [1", "not valid YAML"},
      {"genetic:\n\tepisodes: 1", "indent with spaces"},
      {std::string(10000, '['), "nested too deeply"},
      {std::string(2 << 20, '#'), "at most 1 MiB"}};
  for (const auto& [yaml, message] : cases) EXPECT_THAT(ReadExperiment(yaml), FailsWith(message));
}

TEST(Config, SetOverridesTheFileAndIsNamedInErrors) {
  v1::Experiment experiment;
  ConfigReader reader(&experiment);
  ASSERT_OK(reader.ReadText("genetic: {population: 10}\ngap: odd", "e.yaml"));
  ASSERT_OK(reader.Assign("genetic.population = 20"));
  EXPECT_EQ(experiment.genetic().population(), 20);
  EXPECT_THAT(reader.Assign("genetic=1"), FailsWith("genetic is a section"));
  EXPECT_THAT(reader.Assign("seed.x=1"), FailsWith("--set: seed has no keys inside it"));
  EXPECT_THAT(reader.Assign("seed"), FailsWith("expected KEY=VALUE"));
  EXPECT_THAT(reader.Locate(MakeTask(experiment).status()),
              FailsWith("e.yaml:2: gap: odd: must be one of none, slight"));
}

TEST(Config, EveryDefaultKeepsItsOwnRule) {
  v1::Experiment experiment;
  v1::Rig rig;
  EXPECT_OK(ConfigReader(&experiment).ReadText(ToYaml(v1::Experiment()), "experiment"));
  EXPECT_OK(ConfigReader(&rig).ReadText(ToYaml(v1::Rig()), "rig"));
  v1::Experiment pinned;
  PinDefaults(&pinned);
  EXPECT_EQ(pinned.SerializeAsString(), experiment.SerializeAsString());
  EXPECT_OK(CheckRules(pinned));
  pinned.MutableExtension(v1::box_push)->set_arena_side(-1);
  EXPECT_THAT(CheckRules(pinned), FailsWith("box_push.arena_side: -1"));
}

TEST(Config, AStoredExperimentGetsTheEarlierValueOfEachOptionThatItLacks) {
  v1::Experiment stored;
  stored.MutableExtension(v1::box_push)->set_wall_friction(0.3);
  FillEarlierValues(&stored);
  const v1::BoxPush& options = stored.GetExtension(v1::box_push);
  EXPECT_EQ(options.wall_friction(), 0.3);
  EXPECT_EQ(options.robot_shape(), v1::BoxPush::ROUND);
  EXPECT_TRUE(options.ellipsoidal_pushing() && options.simulation().square_in_physics());
  EXPECT_FALSE(options.has_arena_side());
}

TEST(Config, WhatIsWrittenReadsBackTheSame) {
  EXPECT_TRUE(rc::check([](uint64_t seed, uint32_t fraction, uint32_t milliseconds) {
    v1::Experiment written;
    written.set_seed(seed);
    written.set_budget(milliseconds / 1024.0 * 2);
    written.mutable_genetic()->set_mutation_rate(fraction / 4294967295.0);
    const v1::Experiment read = Must(ReadExperiment(ToYaml(written)));
    RC_ASSERT(read.seed() == seed && read.budget() == written.budget());
    RC_ASSERT(read.genetic().mutation_rate() == written.genetic().mutation_rate());
  }));
}

TEST(Config, DamagedTextIsReadWithinTheRulesOrRefused) {
  const std::string clean = ReadFile(SourcePath("examples/box_push_paper.yaml"));
  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<uint16_t, char>>& edits) {
    std::string yaml = clean;
    for (size_t i = 0; i < std::min<size_t>(edits.size(), 4); ++i) {
      yaml[edits[i].first * 37 % yaml.size()] = edits[i].second;
    }
    const auto read = ReadExperiment(yaml);
    RC_ASSERT((read.ok() ? CheckRules(*read).ok() : absl::IsInvalidArgument(read.status())));
  }));
}

TEST(Config, EveryShippedExperimentLoads) {
  int loaded = 0;
  for (const auto& file : std::filesystem::directory_iterator(SourcePath("examples"))) {
    if (file.is_directory()) continue;
    EXPECT_OK(MakeTask(Must(ReadExperiment(ReadFile(file.path()))))) << file.path();
    ++loaded;
  }
  EXPECT_GE(loaded, 2);
}

}  // namespace
}  // namespace punctuate
