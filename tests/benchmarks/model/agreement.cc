// How well the model stands in for the Box2D robot, under the paper's rules and under the defaults.
#include <absl/strings/str_format.h>

#include <Eigen/Core>
#include <algorithm>

#include "core/evaluation.h"
#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/rigid_simulator.h"
#include "tasks/box_push/simulator.h"
#include "tests/benchmarks/model/controllers.h"
#include "tests/support/matchers.h"

namespace punctuate::box_push {
namespace {

constexpr int kControllers = 200;

// From the hand-written rule with a few bits flipped, to wholly random ones.
std::vector<std::string> VariedControllers() {
  Random random(2001);
  std::vector<std::string> controllers;
  for (int i = 1; i <= kControllers; ++i) {
    controllers.push_back(Flipped(kSeeker, 0.5 * i / kControllers, random));
  }
  return controllers;
}

Eigen::ArrayXd Measure(const v1::BoxPush& options, Physics physics,
                       const std::vector<std::string>& controllers, int episodes) {
  const Arena arena = Must(MakeArena(options));
  Simulator world(arena, Must(MakeAbilities(arena, options.robot())), physics, DescribeTask(arena));
  v1::Batch batch;
  for (const std::string& bits : controllers) {
    v1::Trial& trial = *batch.add_trials();
    trial.mutable_controller()->set_bits(bits);
    trial.set_seed(Derive(physics == RunKernel ? 2002 : 2003, batch.trials_size()));
    trial.set_episodes(episodes);
  }
  Eigen::ArrayXd fitness(batch.trials_size());
  std::ranges::transform(Must(Evaluate(world, batch)), fitness.begin(), &Evaluation::fitness);
  return fitness;
}

// Ties share their ranks.
Eigen::VectorXd CentredRanks(const Eigen::ArrayXd& values) {
  return values.unaryExpr([&](double value) {
    return static_cast<double>((values < value).count() - (values > value).count());
  });
}

void Compare(const char* rules, double clearance) {
  v1::BoxPush square;
  square.set_wall_clearance(clearance);
  const std::vector<std::string> varied = VariedControllers();
  const Eigen::VectorXd ranks = CentredRanks(Measure(square, RunRigidBodies, varied, 120));
  absl::PrintF("%s: the rule scores %.2f in Box2D\n", rules,
               Measure(square, RunRigidBodies, {kSeeker}, 5000)[0]);
  for (const auto& [name, options] :
       {std::pair{"default model", square}, {"ideal disc", IdealDisc(square)}}) {
    const Eigen::VectorXd modelled = CentredRanks(Measure(options, RunKernel, varied, 2400));
    absl::PrintF(
        "  %-14s the rule scores %.2f; Spearman's correlation over %d controllers is %.3f\n", name,
        Measure(options, RunKernel, {kSeeker}, 100'000)[0], kControllers,
        ranks.normalized().dot(modelled.normalized()));
  }
}

}  // namespace
}  // namespace punctuate::box_push

int main() {
  punctuate::box_push::Compare("The paper's rules", 0);
  punctuate::box_push::Compare("The default clearance", 0.25);
}
