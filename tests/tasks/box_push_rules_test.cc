// The controller, and the rule of the game.
#include <rapidcheck.h>

#include "tasks/box_push/options.h"
#include "tests/support/matchers.h"

namespace punctuate::box_push {
namespace {

TEST(Rules, Figure4DecodesAsFigure3Says) {
  // Figure 4 prints the first twelve bits and the last ten.
  const Rules rules = RulesFromText(("110101"
                                     "011101" +
                                     std::string(42, '0') + "1001011100")
                                        .c_str());
  // Section one: bits one and four fire, and the first bit of the final section is set.
  EXPECT_EQ(rules.Decide(0, true, false), Action::kForward);
  EXPECT_EQ(rules.Decide(0, false, true), Action::kForward);
  EXPECT_EQ(rules.Decide(0, false, false), Action::kForward);
  // Section two: bit two outranks bits three and four.
  EXPECT_EQ(rules.Decide(1, true, true), Action::kLeft);
  EXPECT_EQ(rules.Decide(1, false, true), Action::kForward);
  EXPECT_EQ(rules.Decide(1, false, false), Action::kLeft);
  // With no rule on, whatever is seen falls through to the final section.
  EXPECT_EQ(rules.Decide(2, true, true), Action::kLeft);
  EXPECT_EQ(rules.Decide(3, true, true), Action::kForward);
  EXPECT_EQ(rules.Decide(8, false, false), Action::kLeft);
}

TEST(Rules, MatchFigure3ForEveryCase) {
  for (int section = 0; section < kSections; ++section) {
    for (int setting = 0; setting < 1 << 9; ++setting) {
      const auto on = [&](int bit) { return (setting >> bit & 1) != 0; };
      const bool box = on(7);
      const bool wall = on(8);
      // Other sections' bits, and the unused last one, must not matter.
      std::string bits(kControllerBits, setting % 3 == 0 ? '1' : '0');
      for (int bit = 0; bit < 6; ++bit) bits[section * 6 + bit] = on(bit) ? '1' : '0';
      bits[54 + section] = on(6) ? '1' : '0';
      const Action expected = box && on(0)    ? Action::kForward
                              : box && on(1)  ? Action::kLeft
                              : box && on(2)  ? Action::kRight
                              : wall && on(3) ? Action::kForward
                              : wall && on(4) ? Action::kLeft
                              : wall && on(5) ? Action::kRight
                              : on(6)         ? Action::kForward
                                              : Action::kLeft;
      ASSERT_EQ(RulesFromText(bits.c_str()).Decide(section, box, wall), expected) << bits;
    }
  }
}

Arena ArenaWith(v1::BoxPush::Goal goal, double clearance = 0.25) {
  v1::BoxPush options;
  options.set_goal(goal);
  options.set_wall_clearance(clearance);
  return Must(MakeArena(options));
}

TEST(Arena, SectionsRunInReadingOrder) {
  const Arena arena = ArenaWith(v1::BoxPush::ANY_CORNER);
  EXPECT_EQ(arena.SectionOf({-1, 1}), 0);
  EXPECT_EQ(arena.SectionOf({0.41F, 0.41F}), 2);
  EXPECT_EQ(arena.SectionOf({0.40F, -0.40F}), 4);
  EXPECT_EQ(arena.SectionOf({0, -1}), 7);
}

TEST(Arena, JudgesEachGoalAndTheClearance) {
  const Arena corners = ArenaWith(v1::BoxPush::ANY_CORNER);
  EXPECT_EQ(corners.Judge(Pose{0.41F, 0.40F}), Verdict::kPlaying);
  EXPECT_EQ(corners.Judge(Pose{0.41F, -0.41F}), Verdict::kCompleted);
  // 1.2192 - 0.25 - 0.3048 = 0.6644 square on, and 0.538 on its corner.
  EXPECT_EQ(corners.Judge(Pose{0.66F, 0}), Verdict::kPlaying);
  EXPECT_EQ(corners.Judge(Pose{0.67F, 0.5F}), Verdict::kFailed);
  EXPECT_EQ(corners.Judge(Pose{0.55F, 0, 0.785F}), Verdict::kFailed);
  EXPECT_EQ(ArenaWith(v1::BoxPush::ANY_CORNER, 0).Judge(Pose{0.92F, 0}), Verdict::kPlaying);
  EXPECT_EQ(ArenaWith(v1::BoxPush::TOP_LEFT).Judge(Pose{-0.5F, 0.5F}), Verdict::kCompleted);
  EXPECT_EQ(ArenaWith(v1::BoxPush::TOP_LEFT).Judge(Pose{0.5F, 0.5F}), Verdict::kPlaying);
  EXPECT_EQ(ArenaWith(v1::BoxPush::BOTTOM_RIGHT).Judge(Pose{0.5F, -0.5F}), Verdict::kCompleted);
  EXPECT_EQ(ArenaWith(v1::BoxPush::RECTANGLE).Judge(Pose{0.5F, 0}), Verdict::kCompleted);
  EXPECT_EQ(ArenaWith(v1::BoxPush::ANY_WALL).Judge(Pose{0, 0.67F}), Verdict::kCompleted);
  EXPECT_EQ(ArenaWith(v1::BoxPush::ANY_WALL, 0).Judge(Pose{0, 0.9F}), Verdict::kPlaying);
}

TEST(Arena, APlacementIsUndecidedAndLeavesRoomToTurn) {
  EXPECT_TRUE(rc::check([](uint64_t seed, bool anywhere, bool clearance) {
    v1::BoxPush options;
    options.set_placement(anywhere ? v1::BoxPush::ANYWHERE : v1::BoxPush::MIDDLE);
    options.set_wall_clearance(clearance ? 0.25 : 0);
    const Arena arena = Must(MakeArena(options));
    Random random(seed);
    const Scene scene = arena.Place(random);
    RC_ASSERT(arena.Judge(scene.box) == Verdict::kPlaying &&
              arena.Reach(scene.box) <= arena.half_side);
    RC_ASSERT(anywhere || arena.SectionOf(scene.box) == 4);
    RC_ASSERT(arena.DistanceToBox(scene.robot, scene.box) > 0.107F);
  }));
}

TEST(Arena, ImpossibleGeometryIsRefused) {
  v1::BoxPush options;
  options.set_wall_clearance(0.6);
  EXPECT_THAT(MakeArena(options), FailsWith("box_push.wall_clearance: 0.6: a box of side"));
  options.set_goal(v1::BoxPush::ANY_WALL);
  options.set_box_side(2);
  EXPECT_THAT(MakeArena(options), FailsWith("leaves no room"));
  options.mutable_robot()->set_forward_speed(0.9);
  EXPECT_THAT(MakeAbilities(ArenaWith(v1::BoxPush::ANY_CORNER), options.robot()),
              FailsWith("forward_speed: 0.9"));
}

}  // namespace
}  // namespace punctuate::box_push
