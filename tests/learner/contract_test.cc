#include "learner/remote/contract.h"

#include <google/protobuf/text_format.h>

#include "tests/support/fake_world.h"
#include "tests/support/matchers.h"

namespace punctuate {
namespace {

v1::WorldDescription FakeWorldWith(const std::string& changes) {
  v1::WorldDescription world = FakeWorld().description;
  EXPECT_TRUE(google::protobuf::TextFormat::MergeFromString(changes, &world)) << changes;
  return world;
}

TEST(Contract, ADescriptionThatWouldBreakTheLearnerIsRefusedByField) {
  EXPECT_OK(CheckDescription(FakeWorldWith("")));
  const std::pair<const char*, const char*> cases[] = {
      {"task: ''", "task is empty"},
      {"name: 'a\\033[2J'", "control character"},
      {"episodes_per_fitness: 0", "episodes_per_fitness is 0"},
      {"longest_episode_seconds: nan", "longest_episode_seconds"},
      {"compute_seconds: -1", "compute_seconds"},
      {"encoding {bits: 0}", "encoding.bits is 0"},
      {"encoding {bits: 4000000000}", "from 1 to 1000000"},
      {"encoding {genes {positions: 8 alleles: '0'}}", "the position 8"},
      {"encoding {genes {positions: [1, 1] alleles: '00'}}", "the position 1"},
      {"encoding {genes {positions: 1}}", "alleles is 0"},
      {"encoding {genes {positions: [1, 2] alleles: '0'}}", "the allele '0'"},
      {"encoding {vector {size: 2 min: 0 max: inf}}", "encoding.vector has the range"},
      {"encoding {vector {max: 1}}", "encoding.vector.size is 0"},
      {"encoding {program {}}", "the number of functions is 0"},
      {"encoding {program {functions {name: 'a b' arity: 1}}}", "the function 'a b'"},
      {"encoding {program {functions {name: 'f'}}}", "the arity of f is 0"},
      {"measurements {name: 'ones'}", "two measurements are named ones"},
      {"measurements {name: 'x' behaviour: true}", "the behaviour x has the range 0 to 0"},
      {"parameters {name: 'p' max: 1 value: nan}", "outside its range"},
      {"parameters {name: 'p' max: 1 uncertainty: -1}", "the uncertainty -1"},
      {"trace_channels {}", "a trace channel's name is empty"},
  };
  for (const auto& [changes, message] : cases) {
    EXPECT_THAT(CheckDescription(FakeWorldWith(changes)), FailsWith(message));
  }
}

TEST(Contract, AWorldOfPoliciesMustMeasurePassedLimitFirst) {
  v1::WorldDescription world =
      FakeWorldWith("encoding {policy {tick: 0.1 commands {name: 'u' max: 1}}}");
  EXPECT_THAT(CheckDescription(world), FailsWith("passed_limit as its first measurement"));
  world.clear_measurements();
  EXPECT_THAT(CheckDescription(world), FailsWith("passed_limit as its first measurement"));
  world.add_measurements()->set_name("passed_limit");
  EXPECT_OK(CheckDescription(world));
}

TEST(Contract, WorldsDifferOnlyInWhatKeepsTheirResultsApart) {
  const v1::WorldDescription traced = FakeWorldWith("trace_channels {name: 'x'}");
  EXPECT_EQ(DifferenceBetween(traced, FakeWorldWith("name: 'other' task: 'FAKE'")), "");
  EXPECT_EQ(DifferenceBetween(traced, FakeWorldWith("trace_channels {name: 'y'}")),
            "trace_channels: (x) against (y)");
  EXPECT_EQ(DifferenceBetween(traced, FakeWorldWith("minimise: true")),
            "minimise: false against true");
  const v1::WorldDescription turns = FakeWorldWith("goal: 'turn'");
  EXPECT_EQ(DifferenceBetween(turns, traced), "");
  EXPECT_EQ(DifferenceBetween(turns, FakeWorldWith("goal: 'walk'")), "goal: turn against walk");
}

TEST(Contract, ALongTextIsCutBetweenCharacters) {
  const std::string start(999, 'a');
  EXPECT_EQ(Quoted(start + "é and more"), start + "...");
}

}  // namespace
}  // namespace punctuate
