#include "learner/control/dynamics_world.h"

#include <algorithm>

#include "core/batches.h"
#include "core/random.h"
#include "learner/control/policy_form.h"
#include "learner/control/policy_rollout.h"

namespace punctuate {
namespace {

// For one row and one tick: a small NumPy step, with its share of the call and of the residual.
constexpr double kLeastRowSeconds = 2e-6;
constexpr double kGaitMargin = 0.3;

// Enough to hide the cost of a call. A costly model gets fewer, so that several threads have work,
// but still enough for its servers and their workers to share.
size_t RowsPerCall(const v1::DynamicsDescription& model) {
  return static_cast<size_t>(
      std::clamp(2e-3 / std::max(model.compute_seconds(), kLeastRowSeconds), 256.0, 1000.0));
}

// As if each motor were a little off its zero, and moved a little more or less than it should.
v1::Policy Misadjusted(const v1::DynamicsDescription& model, v1::Policy policy, uint64_t seed) {
  // Standard deviations, as shares of the swing and of the motion.
  constexpr double kOffset = 0.075;
  constexpr double kGain = 0.0375;
  Random random(Derive(seed, "misadjusted"));
  v1::Policy::Layer& layer = *policy.mutable_layers()->rbegin();
  Eigen::Map<Rows> weights(layer.mutable_weights()->mutable_data(), layer.units(),
                           layer.weights_size() / layer.units());
  for (int i = 0; i < weights.rows(); ++i) {
    const v1::Channel& command = model.commands(i);
    const double swing = 2 * command.swing() / (command.limits().high() - command.limits().low());
    weights.row(i).head(weights.cols() - 1) *= 1 + kGain * random.Normal();
    weights(i, weights.cols() - 1) += kOffset * swing * random.Normal();
  }
  return policy;
}

}  // namespace

absl::StatusOr<std::unique_ptr<DynamicsWorld>> DynamicsWorld::Make(
    std::shared_ptr<Dynamics> dynamics, const v1::ControllerOptions& options,
    const std::stop_token& stop) {
  const v1::DynamicsDescription& model = dynamics->Describe();
  v1::WorldDescription world;
  ASSIGN_OR_RETURN(*world.mutable_encoding()->mutable_policy(),
                   EncodingFor(*dynamics, options, stop));
  world.set_task(model.task());
  world.set_name(model.task() + " model");
  world.set_goal(model.goal());
  world.set_episodes_per_fitness(1);
  world.set_signed_score(true);
  world.set_simulated(true);
  for (const char* name : {"passed_limit", "late_ticks"}) world.add_measurements()->set_name(name);
  *world.mutable_parameters() = model.parameters();
  world.set_longest_episode_seconds(model.ticks() * model.tick());
  world.set_compute_seconds(model.ticks() * std::max(model.compute_seconds(), kLeastRowSeconds));
  return std::unique_ptr<DynamicsWorld>(new DynamicsWorld(std::move(world), std::move(dynamics)));
}

double DynamicsWorld::EpisodesPerThread(const v1::Trial& /*trial*/) const { return 4096; }

absl::Status DynamicsWorld::PlayAll(std::span<const EpisodeRequest> requests, const EventSink& sink,
                                    const std::stop_token& stop) {
  const bool cautious = cautious_ && dynamics_->Describe().gait_frequency() > 0;
  std::vector<PolicyEpisode> episodes;
  episodes.reserve(requests.size());
  for (const EpisodeRequest& request : requests) {
    // A trial's episodes meet draws in a row, so that a few of them cover the residual's members.
    const auto draw = static_cast<uint32_t>(request.trial->seed() % 4096 + request.index);
    episodes.push_back({&request.trial->controller().policy(), request.seed, draw,
                        request.parameters, cautious ? kGaitMargin : 0});
  }
  std::vector<v1::Policy> disturbed(cautious ? episodes.size() : 0);
  for (size_t i = 0; i < disturbed.size(); ++i) {
    disturbed[i] = Misadjusted(dynamics_->Describe(), *episodes[i].policy, episodes[i].seed);
    episodes[i].policy = &disturbed[i];
  }
  RETURN_IF_ERROR(ForEachBatch(
      episodes.size(), RowsPerCall(dynamics_->Describe()), [&](size_t first, size_t count) {
        return PlayPolicies(*dynamics_, fitted_, std::span(episodes).subspan(first, count), stop);
      }));
  v1::Event event;
  v1::Episode& episode = *event.mutable_episode();
  episode.set_outcome(v1::Episode::SCORED);
  episode.set_robot_seconds(Describe().longest_episode_seconds());
  episode.mutable_measurements()->Resize(Describe().measurements_size(), 0);
  for (size_t i = 0; i < episodes.size(); ++i) {
    episode.set_trial_id(requests[i].trial->id());
    episode.set_index(requests[i].index);
    episode.set_score(episodes[i].score);
    episode.set_steps(episodes[i].ticks);
    episode.set_measurements(0, episodes[i].passed_limit ? 1 : 0);
    RETURN_IF_ERROR(sink(event));
  }
  return absl::OkStatus();
}

}  // namespace punctuate
