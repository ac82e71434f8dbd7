#include "executor/robots/arduino/referee.h"

#include <rapidcheck/gtest.h>

#include "executor/robots/shared/camera_client.h"
#include "tasks/box_push/options.h"
#include "tests/support/matchers.h"

namespace punctuate::arduino {
namespace {

using box_push::Play;

// An episode in which the robot drives along x at 0.1 m/s from time 10, and pushes the box.
struct Match {
  Scene At(double time) const {
    const auto travel = static_cast<float>(speed * std::clamp(time - 10, 0.0, halt - 10));
    return {{box.x - 0.4F + travel, box.y, 0}, {box.x + travel, box.y, box.heading}};
  }

  // Frames and ticks arrive late, as they would from the devices.
  absl::StatusOr<Play> Run() {
    Referee referee(Must(box_push::MakeArena({})), ticks, {9.9, At(9.9)}, 0.5, 10);
    double next_frame = 9.9 + frame_period;
    int next_tick = 0;
    for (int step = 0; step * 0.05 < halt - 10 + 1; ++step) {
      const double now = 10 + step * 0.05;
      for (; next_tick < ticks && 10 + next_tick * 0.1 + tick_delay < std::min(now, halt);
           ++next_tick) {
        RETURN_IF_ERROR(referee.Add(BoardTick{next_tick, 10 + next_tick * 0.1}));
      }
      for (; next_frame + frame_delay < now; next_frame += frame_period) {
        Frame frame{next_frame, At(next_frame).robot, At(next_frame).box};
        spoil(frame);
        RETURN_IF_ERROR(referee.Add(frame));
      }
      if (referee.over()) halt = std::min(halt, now);
    }
    stalled = referee.stalled();
    return referee.Finish(/*want_trace=*/true);
  }

  // It enters the top right section after 1.064 s.
  Pose box{0.3F, 0.5F, 0};
  double speed = 0.1;
  int ticks = 600;
  double frame_period = 0.1;
  double frame_delay = 0.1;
  double tick_delay = 0.03;
  std::function<void(Frame&)> spoil = [](Frame&) {};
  double halt = 1000;
  bool stalled = false;
};

RC_GTEST_PROP(RefereeTest, DelaysChangeNeitherTheScoreNorTheTrace, (uint64_t seed)) {
  Random random(seed);
  Match match{.frame_period = random.Uniform(0.02, 0.11),
              .frame_delay = random.Uniform(0, 0.4),
              .tick_delay = random.Uniform(0, 0.8)};
  const Play play = Must(match.Run());
  RC_ASSERT(play.completed);
  RC_ASSERT(play.ticks == 11);
  for (int i = 1; i < play.ticks; ++i) {
    RC_ASSERT(std::abs(play.trace[i].scene.robot.x - (0.01 * i - 0.1)) < 0.001);
  }
}

TEST(RefereeTest, WhatHappensAfterTheLastTickDoesNotCount) {
  const Play play = Must(Match{.ticks = 10, .frame_delay = 0.3}.Run());
  EXPECT_FALSE(play.completed);
  EXPECT_EQ(play.ticks, 10);
  EXPECT_NEAR(play.end.box.x, 0.4, 0.001);
}

TEST(RefereeTest, TheFirstLineThatTheBoxCrossesDecides) {
  // Turned by 45 degrees, the box breaks the clearance at x = 0.538, after it has scored.
  EXPECT_TRUE(
      Must(Match{.box = {0.3F, 0.5F, 0.785F}, .speed = 0.4, .frame_delay = 0.4}.Run()).completed);
  const Play failed = Must(Match{.box = {0.3F, 0, 0.785F}}.Run());
  EXPECT_FALSE(failed.completed);
  EXPECT_EQ(failed.ticks, 24);
}

TEST(RefereeTest, AShortGapLeavesNaNsAndALongOneVoids) {
  const auto hide_until = [](double end) {
    return [end](Frame& frame) {
      if (frame.time > 10.25 && frame.time < end) frame = {frame.time, {}, frame.box, "hidden"};
    };
  };
  const Play play = Must(Match{.spoil = hide_until(10.55)}.Run());
  for (int i = 0; i < play.ticks; ++i) {
    EXPECT_EQ(std::isnan(play.trace[i].scene.robot.x), i >= 3 && i <= 5) << i;
    EXPECT_FALSE(std::isnan(play.trace[i].scene.box.x));
  }
  EXPECT_EQ(play.near_box_ticks, play.ticks);
  EXPECT_THAT(Match{.spoil = hide_until(10.85)}.Run(), FailsWith("hidden"));
}

TEST(RefereeTest, OneWrongFrameIsNeverAScore) {
  for (const Pose wrong : {Pose{0.5F, 0.5F, 0}, Pose{0.8F, 0, 0}}) {
    const auto spoil = [&](Frame& frame) {
      if (std::abs(frame.time - 10.5) < 0.01) frame.box = wrong;
    };
    EXPECT_THAT((Match{.box = {}, .spoil = spoil}.Run()), FailsWith("and then elsewhere"));
  }
}

TEST(RefereeTest, ABoxThatIsAlreadyInTheGoalIsNoScore) {
  EXPECT_THAT((Match{.box = {0.5F, 0.5F, 0}}.Run()), FailsWith("before the episode began"));
}

TEST(RefereeTest, TheCameraCatchesAStall) {
  Match blocked{.speed = 0};
  EXPECT_EQ(Must(blocked.Run()).ticks, 101);
  EXPECT_TRUE(blocked.stalled);
  Match moving{.box = {-0.4F, 0, 0}, .speed = 0.05, .ticks = 150};
  EXPECT_EQ(Must(moving.Run()).ticks, 150);
  EXPECT_FALSE(moving.stalled);
}

RC_GTEST_PROP(ClockLeadTest, FollowsADriftingClockThroughSlowCallsAndARestart, (uint64_t seed)) {
  Random random(seed);
  ClockLead clock;
  double now = 0;
  for (int restart = 0; restart < 2; ++restart) {
    const double zero = random.Uniform(-1e6, 1e6);
    const double rate = 1 + random.Uniform(-2e-4, 2e-4);
    const auto delay = [&] { return random.Uniform(0, random.Chance(0.1) ? 0.2 : 0.004); };
    for (int call = 0; call < 1000; ++call) {
      const double sent = now += 0.05;
      const double read = now += delay();
      clock.Note(sent, zero + rate * read, now += delay());
      if (call > 20) RC_ASSERT(std::abs(now + clock.seconds() - zero - rate * now) < 0.005);
    }
  }
}

TEST(TrailTest, HeadingsGoTheShortWayRound) {
  Trail trail;
  trail.Add(0, {0, 0, 3});
  trail.Add(1, {0, 0, -3});
  EXPECT_NEAR(trail.At(0.25).heading, 3.0708, 1e-3);
}

}  // namespace
}  // namespace punctuate::arduino
