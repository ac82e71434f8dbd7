#include "executor/robots/arduino/help.h"

#include <filesystem>

#include "executor/robots/shared/notifier.h"
#include "tasks/box_push/options.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"

namespace punctuate::arduino {
namespace {

constexpr Scene kTidy{{-0.9F, 0, 0}, {}};

// Shows the request one scene at 10 Hz, and tells whether it is answered by the end.
bool Show(HelpRequest& request, const Scene& scene, int from_second, int to_second) {
  const Arena arena = Must(box_push::MakeArena({}));
  bool answered = false;
  for (int frame = 10 * from_second; frame < 10 * to_second; ++frame) {
    answered = request.IsAnswered(arena, {frame / 10.0, scene});
  }
  return answered;
}

TEST(HelpTest, WaitsUntilTheArenaIsRightAndStill) {
  const Scene cornered{{}, {0.9F, 0.9F, 0}};
  HelpRequest request("cornered", cornered);
  EXPECT_FALSE(Show(request, cornered, 0, 10));
  EXPECT_FALSE(Show(request, {{-1.14F, 0, 0}, {}}, 10, 20)) << "the robot is against a wall";
  EXPECT_FALSE(Show(request, kTidy, 20, 24)) << "hands may still be near";
  EXPECT_FALSE(Show(request, kTidy, 26, 30)) << "someone hid a marker meanwhile";
  EXPECT_TRUE(Show(request, kTidy, 30, 32));
}

TEST(HelpTest, AnArenaThatLooksRightButNobodyTouchedIsNoAnswer) {
  HelpRequest request("flat battery", kTidy);
  EXPECT_FALSE(Show(request, kTidy, 0, 60));
  EXPECT_TRUE(Show(request, {{-0.9F, 0.2F, 0}, {}}, 60, 66));
}

TEST(HelpTest, TheReasonReachesTheCommandAsData) {
  const Scratch scratch;
  const std::string reason = "it's \"stuck\"; $(touch " + scratch.Path("ran") + ") `x` %s \\n";
  Notifier notifier("cd " + scratch.Path() +
                    R"( && cat >input && printf %s "$PUNCTUATE_REASON" >variable && touch done)");
  notifier.Notify(reason);
  ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(scratch.Path("done")); }));
  EXPECT_EQ(ReadFile(scratch.Path("input")), reason + "\n");
  EXPECT_EQ(ReadFile(scratch.Path("variable")), reason);
  EXPECT_FALSE(std::filesystem::exists(scratch.Path("ran")));
}

}  // namespace
}  // namespace punctuate::arduino
