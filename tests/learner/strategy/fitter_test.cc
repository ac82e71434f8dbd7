// The fit of a model that plays whole episodes.
#include "learner/fit/parameter_fitter.h"
#include "tests/learner/strategy/thrower.h"

namespace punctuate {
namespace {

class FitterTest : public testing::Test, protected Thrower {
 protected:
  // The trace of one channel, for this speed, episode and row. Scores then say nothing.
  void Trace(int rows, const std::function<double(double, int, int)>& value) {
    const auto play = [=](double top_speed, double noise, const v1::Trial& trial,
                          v1::Episode& episode) {
      Random random(trial.seed());
      episode.add_start(0);
      for (int row = 0; row < rows; ++row) {
        episode.mutable_trace()->add_values(static_cast<float>(
            value(top_speed, static_cast<int>(trial.seed()), row) + noise * random.Normal()));
      }
    };
    play_model = [=](const v1::Trial& trial, v1::Episode& episode) {
      play(trial.parameters(0), 0, trial, episode);
    };
    play_robot = [=, this](const v1::Trial& trial, v1::Episode& episode) {
      play(6.5, sensor_noise, trial, episode);
    };
    for (FakeWorld* world : {&model, &robot}) {
      if (world->description.trace_channels().empty()) world->description.add_trace_channels();
    }
  }

  RobotData Collect(int episodes) {
    RobotData data;
    for (int i = 0; i < episodes; ++i) {
      RobotTrial result;
      for (const double value : {0.5, 0.3 + 0.5 * i / episodes, 0.0}) {
        result.trial.mutable_controller()->mutable_vector()->add_values(value);
      }
      result.trial.set_seed(i);
      result.trial.set_episodes(1);
      RunOnRobot(result);
      data.episodes.push_back({result.trial, result.episodes[0]});
    }
    return data;
  }

  absl::StatusOr<v1::FittedModel> Fit(const RobotData& data, std::stop_token stop = {}) {
    return MakeParameterFitter(model, robot.Describe(), nullptr)->Fit(data, {}, 1, stop);
  }
  double FittedSpeed(int episodes) { return Must(Fit(Collect(episodes))).parameters(0).mean(); }

  double sensor_noise = 0.01;
};

TEST_F(FitterTest, ReadsATraceThatIsStillUntilItsLastRows) {
  Trace(1100, [](double top_speed, int, int row) { return top_speed * std::max(row - 1090, 0); });
  EXPECT_NEAR(FittedSpeed(3), 6.5, 0.01);
}

TEST_F(FitterTest, ReadsATraceWhoseFirstRowsMoveAlikeForAnyParameters) {
  Trace(500, [](double top_speed, int, int row) { return row < 400 ? row / 100.0 : top_speed; });
  EXPECT_NEAR(FittedSpeed(3), 6.5, 0.05);
}

TEST_F(FitterTest, FitsASlowModelToScoresInAFewRunsOfEachController) {
  model.description.set_compute_seconds(0.01);
  const RobotData data = Collect(8);
  const v1::FittedModel fitted = Must(Fit(data));
  EXPECT_NEAR(fitted.parameters(0).mean(), 6.5, 0.1);
  EXPECT_LE(model.episodes_begun, 8 * 9);
}

TEST_F(FitterTest, ReadsEveryEpisode) {
  Trace(8, [](double top_speed, int episode, int row) {
    return row * (episode == 37 ? top_speed : 1);
  });
  EXPECT_NEAR(FittedSpeed(40), 6.5, 0.05);
}

TEST_F(FitterTest, GivesTheSameFitInAnyUnitOfAChannel) {
  std::vector<double> speeds;
  for (const double unit : {1.0, 0x1p-30, 0x1p30}) {
    sensor_noise = 0.5 * unit;
    Trace(20, [=](double top_speed, int, int row) { return unit * top_speed * row; });
    speeds.push_back(FittedSpeed(8));
  }
  EXPECT_THAT(speeds, testing::Each(testing::DoubleNear(speeds[0], 1e-9)));
  EXPECT_NEAR(speeds[0], 6.5, 0.1);
}

TEST_F(FitterTest, FallsBackOnScoresWhereTracesSayNothing) {
  const auto throw_on_model = play_model;
  const auto throw_on_robot = play_robot;
  Trace(20, [](double, int, int row) { return row; });
  for (const auto& [play, before] :
       {std::pair(&play_model, throw_on_model), {&play_robot, throw_on_robot}}) {
    *play = [trace = *play, score = before](const v1::Trial& trial, v1::Episode& episode) {
      trace(trial, episode);
      score(trial, episode);
    };
  }
  EXPECT_NEAR(FittedSpeed(12), 6.5, 0.1);
}

TEST_F(FitterTest, RunsTheModelNoMoreThanInProportionToTheData) {
  const auto cost = [&](int episodes) {
    model.episodes_begun = 0;
    EXPECT_NEAR(FittedSpeed(episodes), 6.5, 0.05);
    return model.episodes_begun;
  };
  EXPECT_LT(cost(400), 15 * cost(40));
  Trace(8, [](double top_speed, int, int row) { return top_speed * row; });
  EXPECT_LT(cost(400), 15 * cost(40));
}

TEST_F(FitterTest, RunsNoEpisodeAfterAStop) {
  AddParameter(1, 1, 2);
  const RobotData data = Collect(12);
  ASSERT_OK(Fit(data).status());
  const int whole = model.episodes_begun;
  for (const int stop_at : {1, whole / 3, whole - 20}) {
    std::stop_source stop;
    model.episodes_begun = 0;
    play_model = [&](const v1::Trial& trial, v1::Episode& episode) {
      if (model.episodes_begun == stop_at) stop.request_stop();
      Throw(trial.parameters().empty() ? 8 : trial.parameters(0), trial, episode);
    };
    EXPECT_TRUE(absl::IsCancelled(Fit(data, stop.get_token()).status()));
    EXPECT_EQ(model.episodes_begun, stop_at);
  }
}

TEST_F(FitterTest, AFindingHasTheDigitsThatShowItsChange) {
  v1::Quantity& parameter = *model.description.mutable_parameters(0);
  parameter.set_phrase("throws at");
  parameter.set_value(1008);
  parameter.set_max(1010);
  play_model = [](const v1::Trial& trial, v1::Episode& episode) {
    Throw(trial.parameters().empty() ? 8 : trial.parameters(0) - 1000, trial, episode);
  };
  EXPECT_THAT(Must(Fit(Collect(40))).findings(0),
              testing::StartsWith("throws at 1006.5, 100% of the modelled 1008"));
}

}  // namespace
}  // namespace punctuate
