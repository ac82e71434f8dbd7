// The adaptive strategy and its parts, on box pushing with short searches.
#include <cmath>

#include "learner/fit/probes.h"
#include "learner/run/runner.h"
#include "learner/strategy/adaptive/score_shift.h"
#include "learner/strategy/gaussian_process.h"
#include "punctuate/v1/adaptive.pb.h"
#include "tasks/box_push/box_push.pb.h"
#include "tasks/tasks.h"
#include "tests/support/matchers.h"

namespace punctuate {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::HasSubstr;

TEST(GaussianProcess, GivesTheClosedFormForOneObservation) {
  const GaussianProcess process({.length = 2, .deviation = 3}, {{{0.0}, 10, 1}});
  EXPECT_DOUBLE_EQ(process.Predict({0.0}).mean, 9);
  EXPECT_NEAR(process.Predict({0.0}).variance, 0.9, 1e-12);
  // Matérn 5/2 at one length is 0.52399.
  EXPECT_NEAR(process.Mean({2.0}), 9 * 0.52399, 1e-4);
  EXPECT_EQ(GaussianProcess({.deviation = 3, .offset_deviation = 4}, {}).Predict({0.0}).variance,
            25);
}

TEST(ScoreShift, AStreakOfZerosAndOnesCountsOnlyIfChanceCannotGiveIt) {
  const auto shift = [](int failures, int successes) {
    std::vector<RobotEpisode> episodes(failures + successes);
    for (int i = failures; i < failures + successes; ++i) episodes[i].episode.set_score(1);
    return FindShift({}, episodes);
  };
  // Within chance, for a controller that completes some of its episodes.
  EXPECT_EQ(shift(8, 6), "");
  EXPECT_THAT(shift(60, 6), HasSubstr("another score"));
}

TEST(Posterior, DrawsHaveTheLikelihoodsMeanAndSpreadWithinTheRange) {
  struct Bell : Evidence {
    double LogLikelihood(std::span<const double> x) override {
      return -std::pow((x[0] - 3) / 0.01, 2) / 2;
    }
    double Misfit(std::span<const double>) override { return 0; }
  } bell;
  v1::WorldDescription model;
  for (const double max : {10.0, 0.5}) {
    v1::Quantity& parameter = *model.add_parameters();
    parameter.set_max(max);
    parameter.set_uncertainty(1);
  }
  Random random(1);
  const Ensemble draws =
      Posterior(model, bell, {}).Draw(DrawFromPrior(model, 1, random), 10, 2000, random);
  const std::vector<Sample> marginals = Marginals(draws);
  EXPECT_NEAR(marginals[0].mean(), 3, 0.001);
  EXPECT_NEAR(marginals[0].Deviation(), 0.01, 0.001);
  // Nothing is known of the second, and its prior is nearly flat over its range.
  EXPECT_NEAR(marginals[1].mean(), 0.243, 0.02);
}

class AdaptiveTest : public testing::Test {
 protected:
  AdaptiveTest() {
    experiment.set_budget(20 * 60);
    experiment.set_generations(20);
    experiment.mutable_islands()->set_effort(0.2);
  }

  v1::Checkpoint Learn(const std::string& gap, const Runner::StepObserver& on_step = nullptr) {
    experiment.set_gap(gap);
    setup = Must(RunSetup::Make(experiment, {}, {}));
    RunControl control;
    StatusBoard board;
    return Must(Runner(*setup, nullptr, control, board, on_step).Run());
  }

  double TrueFitness(const v1::Checkpoint& run) const {
    v1::Controller controller;
    controller.set_bits(run.champion().controller());
    return Must(setup->task->TrueFitness(controller, run.robot_states(0)));
  }

  v1::AdaptiveState State() const {
    v1::AdaptiveState state;
    state.ParseFromString(setup->strategy->Save());
    return state;
  }

  double Fitted(const std::string& name) const {
    const auto* field = v1::BoxPushRobot::descriptor()->FindFieldByName(name);
    return MeanOf(State().fit().fitted().ensemble())[field->index()];
  }

  v1::Experiment experiment;
  std::unique_ptr<RunSetup> setup;
};

TEST_F(AdaptiveTest, FindsTheDamageAndAControllerForItWithinTheBudget) {
  const v1::Checkpoint run = Learn("damaged");
  EXPECT_LE(run.ledger().robot_microseconds(), 20 * 60e6);
  EXPECT_NEAR(std::abs(Fitted("forward_veer")), 0.3, 0.01);
  EXPECT_NEAR(Fitted("forward_speed"), 0.17, 0.003);
  EXPECT_NEAR(Fitted("right_turn_rate"), 0.36, 0.02);
  EXPECT_NEAR(Fitted("box_range"), 0.4, 0.03);
  EXPECT_NEAR(Fitted("wall_range"), 0.45, 0.03);
  EXPECT_LT(State().fit().fitted().misfit(), 0.05);
  EXPECT_THAT(run.champion().findings(),
              Contains(ContainsRegex("turns right at 0.3. rad/s, [234].% of the modelled")));
  const double fitness = TrueFitness(run);
  EXPECT_GT(fitness, run.champion().interval().low());
  EXPECT_LT(fitness, run.champion().interval().high());
  experiment.set_strategy("model_only");
  EXPECT_GT(fitness, TrueFitness(Learn("damaged")) + 0.3);
}

TEST_F(AdaptiveTest, TheBiasDoesNotLeadASearchAstrayWhileScoresAreSparse) {
  experiment.set_generations(60);
  experiment.mutable_islands()->set_effort(0.1);
  for (const int seed : {1, 4, 6}) {
    experiment.set_seed(seed);
    EXPECT_GT(TrueFitness(Learn("slight")), 0.8) << seed;
  }
}

TEST_F(AdaptiveTest, FitsSlipAndMissesAndReportsNothingOfASoundRobot) {
  Learn("worn");
  EXPECT_NEAR(Fitted("push_slip"), 0.3, 0.03);
  EXPECT_NEAR(Fitted("box_miss_rate"), 0.15, 0.04);
  EXPECT_THAT(Learn("none").champion().findings(), testing::Not(Contains(HasSubstr("turns"))));
}

// A search exploits either error: some controllers score 0.15 more if the box is missed 3.5% of the
// time.
TEST_F(AdaptiveTest, FitsTheBeamAndRareMissesWithoutBias) {
  experiment.set_generations(12);
  experiment.mutable_islands()->set_effort(0.05);
  Sample misses;
  for (const int seed : {1, 2, 7}) {
    experiment.set_seed(seed);
    Learn("large");
    EXPECT_NEAR(Fitted("beam_width"), 0.35, 0.025) << seed;
    misses.Add(Fitted("box_miss_rate"));
  }
  EXPECT_NEAR(misses.mean(), 0.02, 0.007);
}

#ifndef PUNCTUATE_NO_BOX2D
TEST_F(AdaptiveTest, FindsTheLagAndTheSonarErrorsOfARobotInBox2D) {
  // The model begins with none of them.
  v1::BoxPushRobot& robot = *experiment.MutableExtension(v1::box_push)->mutable_robot();
  robot.set_response_lag(0);
  robot.set_steepest_echo(1.57);
  robot.set_box_as_wall_rate(0);
  Learn("physics");
  EXPECT_NEAR(Fitted("response_lag"), 0.1, 0.015);
  EXPECT_NEAR(Fitted("steepest_echo"), 0.9, 0.12);
  EXPECT_NEAR(Fitted("box_as_wall_rate"), 0.1, 0.04);
}
#endif

TEST_F(AdaptiveTest, TheMonitorNoticesABreakOnceAndSoon) {
  experiment.set_budget(3 * 3600);
  experiment.MutableExtension(v1::box_push)->mutable_simulation()->set_breaks_after(2 * 3600);
  std::vector<double> alarm_minutes;
  Learn("breaks", [&](const v1::Ledger& ledger, const Decision& decision) {
    if (!decision.alarm.empty()) alarm_minutes.push_back(ledger.robot_microseconds() / 60e6);
    return absl::OkStatus();
  });
  EXPECT_THAT(alarm_minutes, testing::ElementsAre(testing::DoubleNear(125, 5)));
  EXPECT_NEAR(Fitted("right_turn_rate"), 0.36, 0.02);
}

TEST_F(AdaptiveTest, EstimatesTheRobotWithItsBatteryAsItIsNow) {
  experiment.set_budget(2 * 3600);
  const v1::Checkpoint run = Learn("battery");
  // The battery is all but flat, which takes 40% off the speed and the turn rates.
  v1::Experiment flat;
  flat.set_gap("none");
  v1::BoxPushRobot& robot = *flat.MutableExtension(v1::box_push)->mutable_robot();
  robot.set_forward_speed(0.6 * robot.forward_speed());
  robot.set_left_turn_rate(0.6 * robot.left_turn_rate());
  robot.set_right_turn_rate(0.6 * robot.right_turn_rate());
  v1::Controller controller;
  controller.set_bits(run.champion().controller());
  const double fitness = Must(Must(MakeTask(flat))->TrueFitness(controller, ""));
  EXPECT_GT(fitness, run.champion().interval().low());
  EXPECT_LT(fitness, run.champion().interval().high());
  EXPECT_LT(run.champion().interval().high() - run.champion().interval().low(), 0.4);
}

TEST_F(AdaptiveTest, LearnsFromScoresAndMeasurementsAlone) {
  experiment.MutableExtension(v1::box_push)->mutable_simulation()->set_traces(false);
  experiment.set_generations(12);
  experiment.mutable_islands()->set_effort(0.05);
  int found = 0;
  for (const int seed : {1, 2, 3}) {
    experiment.set_seed(seed);
    Learn("damaged");
    EXPECT_FALSE(State().fit().episodes(0).has_trace());
    // The model starts from a range of 0.84 m or more, and no veer.
    found += Fitted("box_range") < 0.7 || std::abs(Fitted("forward_veer")) > 0.15 ? 1 : 0;
  }
  // Twenty minutes of scores find one of the faults in about nine runs of ten.
  EXPECT_GE(found, 2);
}

TEST_F(AdaptiveTest, ProbesGoWhereTheUncertaintyIs) {
  setup = Must(RunSetup::Make(experiment, {}, {}));
  std::vector<v1::Trial> options;
  for (const uint32_t action : {0, 1, 2}) {
    v1::Trial& trial = options.emplace_back();
    trial.mutable_script()->Resize(100, action);
    trial.set_episodes(1);
    trial.set_want_trace(true);
    for (const double value : {-0.8, -0.8, 0.0, 0.0, 0.2, 0.0}) trial.add_start(value);
  }
  const Setting setting = setup->MakeSetting();
  // Each action has four parameters, of which the second is its turn rate.
  for (const int action : {0, 1, 2}) {
    Ensemble ensemble;
    for (const double error : {-0.1, 0.1}) {
      v1::ParameterSet& set = *ensemble.Add();
      for (const v1::Quantity& parameter : setup->model->Describe().parameters())
        set.add_values(parameter.value());
      set.set_values(4 * action + 1, set.values(4 * action + 1) + error);
    }
    EXPECT_EQ(Must(MostInformative(setting.model, setting.read_traces, ensemble, options, 1, {}))[0]
                  .script(0),
              action);
  }
}

TEST_F(AdaptiveTest, GoesOnFromASaveAtAnyStepAsIfUndisturbed) {
  experiment.set_generations(12);
  experiment.mutable_islands()->set_effort(0.05);
  experiment.set_budget(35 * 60);
  // One whose run has an alarm to go on from.
  experiment.set_seed(2);
  experiment.MutableExtension(v1::box_push)->mutable_simulation()->set_breaks_after(900);
  const v1::Checkpoint calm = Learn("breaks");
  const v1::Checkpoint restarted = Learn("breaks", [&](const v1::Ledger&, const Decision&) {
    const std::string saved = setup->strategy->Save();
    setup->strategy = Must(MakeStrategy(setup->MakeSetting()));
    EXPECT_TRUE(setup->strategy->Restore(saved));
    return absl::OkStatus();
  });
  EXPECT_EQ(calm.ledger().alarms(), 1);
  EXPECT_TRUE(restarted.SerializeAsString() == calm.SerializeAsString());
}

}  // namespace
}  // namespace punctuate
