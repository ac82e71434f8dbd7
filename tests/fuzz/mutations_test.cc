// The fuzzers' checks, on a few thousand seeded mutations of valid inputs.
#include <absl/strings/escaping.h>
#include <gtest/gtest.h>

#include "core/random.h"
#include "tests/fuzz/parsers.h"

namespace punctuate {
namespace {

std::string Mutated(std::string text, Random& random) {
  const size_t at = random.Below(text.size());
  const size_t length = 1 + random.Below(8);
  switch (random.Below(3)) {
    case 0:
      return text.erase(at, length);
    case 1:
      return text.insert(random.Below(text.size()), text.substr(at, length));
    default:
      text[at] = static_cast<char>(random.Bits());
      return text;
  }
}

TEST(Parsers, AcceptTheirExamplesAndSurviveMutationsOfThem) {
  Random random(1);
  for (const FuzzedParser& parser : FuzzedParsers()) {
    const std::vector<std::string> examples = parser.examples();
    EXPECT_TRUE(std::ranges::any_of(examples, parser.check)) << parser.name;
    int refused = 0;
    for (size_t i = 0; i < 1000; ++i) {
      const std::string input = Mutated(Mutated(examples[i % examples.size()], random), random);
      ASSERT_NO_THROW(refused += !parser.check(input)) << absl::CEscape(input);
    }
    EXPECT_GT(refused, 0) << parser.name;
  }
}

}  // namespace
}  // namespace punctuate
