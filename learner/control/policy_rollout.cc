#include "learner/control/policy_rollout.h"

#include <algorithm>
#include <numeric>

#include "core/model/policy.h"
#include "learner/control/drawn_model.h"

namespace punctuate {
namespace {

// A value that is not finite is outside them too.
struct Limits {
  Limits(const v1::DynamicsDescription& model, Rows first) : starts(std::move(first)) {
    constexpr double kLargest = std::numeric_limits<double>::max();
    for (const v1::Channel& channel : model.state()) {
      lows.push_back(channel.has_limits() ? std::max(channel.limits().low(), -kLargest)
                                          : -kLargest);
      highs.push_back(channel.has_limits() ? std::min(channel.limits().high(), kLargest)
                                           : kLargest);
    }
  }

  bool Hold(const double* state, Eigen::Index row, double margin) const {
    for (int i = 0; i < starts.cols(); ++i) {
      const double inward = margin * starts(row, i);
      if (!(state[i] >= (1 - margin) * lows[i] + inward &&
            state[i] <= (1 - margin) * highs[i] + inward)) {
        return false;
      }
    }
    return true;
  }

  const Rows starts;
  std::vector<double> lows;
  std::vector<double> highs;
};

// Returns whether the episode has ended.
bool AddTick(bool inside, double reward, double done, PolicyEpisode& episode) {
  const bool sound = std::abs(reward) < 1e90;
  ++episode.ticks;
  if (sound) episode.score += reward;
  episode.passed_limit = !sound || !inside;
  return episode.passed_limit || done != 0;
}

// Policies that read nothing have their commands known ahead, so a call can take many ticks. Rows
// that have ended are left out of the next.
absl::Status PlayAhead(Dynamics& dynamics, PolicyPlayer& player, DrawnModel& drawn,
                       std::span<PolicyEpisode> episodes, const std::stop_token& stop) {
  // Enough to hide the cost of a call, and little to waste on a row that ends early.
  constexpr double kSecondsPerCall = 0.03;
  constexpr double kFewestTicks = 10;
  constexpr double kMostTicks = 100;
  const v1::DynamicsDescription& model = dynamics.Describe();
  const Limits limits(model, drawn.states());
  StepBatch batch{.parameter_sets = drawn.parameters(),
                  .sets = std::vector<uint32_t>(episodes.size()),
                  .states = drawn.states(),
                  .want_control = true};
  // Each row has a set of its own, so these are also the rows that go on.
  std::vector<uint32_t>& going = batch.sets;
  std::iota(going.begin(), going.end(), 0);
  Rows sent(episodes.size(), model.commands_size());
  for (int tick = 0; std::cmp_less(tick, model.ticks()) && !going.empty(); tick += batch.ticks) {
    const auto rows = std::ssize(going);
    const double wanted = kSecondsPerCall / (static_cast<double>(rows) * model.compute_seconds());
    batch.ticks = std::min(static_cast<int>(std::clamp(wanted, kFewestTicks, kMostTicks)),
                           static_cast<int>(model.ticks()) - tick);
    batch.commands.resize(batch.ticks * rows, sent.cols());
    for (int i = 0; i < batch.ticks; ++i) {
      player.Play(tick + i, drawn.inputs(), sent);
      batch.commands.middleRows(i * rows, rows) = drawn.Acting(sent)(going, Eigen::all);
    }
    ASSIGN_OR_RETURN(const StepResult result, dynamics.Step(batch, stop));
    const Rows& path = batch.ticks > 1 ? result.path : result.states;
    std::vector<uint32_t> kept;
    std::vector<int> places;
    for (int row = 0; row < rows; ++row) {
      PolicyEpisode& episode = episodes[going[row]];
      bool ended = false;
      for (Eigen::Index at = row; at < path.rows() && !ended; at += rows) {
        ended = AddTick(limits.Hold(path.row(at).data(), going[row], episode.margin),
                        result.rewards(at, 0), result.done(at, 0), episode);
      }
      if (ended) continue;
      kept.push_back(going[row]);
      places.push_back(row);
    }
    going = std::move(kept);
    batch.states = result.states(places, Eigen::all);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StepResult> StartsOf(Dynamics& dynamics, std::vector<uint64_t> seeds,
                                    const std::stop_token& stop) {
  StepBatch batch = StillBatch(dynamics.Describe(), static_cast<int>(seeds.size()));
  batch.seeds = std::move(seeds);
  batch.want_control = true;
  return dynamics.Step(batch, stop);
}

absl::Status PlayPolicies(Dynamics& dynamics, const v1::FittedModel& fitted,
                          std::span<PolicyEpisode> episodes, const std::stop_token& stop,
                          const TickWatcher& watch) {
  const v1::DynamicsDescription& model = dynamics.Describe();
  const int rows = static_cast<int>(episodes.size());
  std::vector<uint64_t> seeds;
  std::vector<const v1::Policy*> policies;
  for (const PolicyEpisode& episode : episodes) {
    seeds.push_back(episode.seed);
    policies.push_back(episode.policy);
  }
  PolicyPlayer player(policies);
  ASSIGN_OR_RETURN(StepResult starts, StartsOf(dynamics, std::move(seeds), stop));
  DrawnModel rollout(dynamics, fitted, episodes, std::move(starts));
  const auto reads = [](const v1::Policy* policy) { return !policy->scales().empty(); };
  if (model.plays_ahead() && !watch && DrawnModel::IsPlain(fitted) &&
      std::ranges::none_of(policies, reads)) {
    return PlayAhead(dynamics, player, rollout, episodes, stop);
  }
  const Limits limits(model, rollout.states());
  Rows sent(rows, model.commands_size());
  std::vector<char> ended(rows);
  for (uint32_t tick = 0; tick < model.ticks() && std::ranges::count(ended, 0) > 0; ++tick) {
    player.Play(tick, rollout.inputs(), sent);
    for (int row = 0; watch && row < rows; ++row) {
      if (!ended[row]) watch(rollout.states().row(row), rollout.inputs().row(row));
    }
    RETURN_IF_ERROR(rollout.Step(sent, stop));
    for (int row = 0; row < rows; ++row) {
      if (ended[row]) continue;
      const StepResult& result = rollout.result();
      const bool inside = limits.Hold(rollout.states().row(row).data(), row, episodes[row].margin);
      ended[row] = static_cast<char>(
          AddTick(inside, result.rewards(row, 0), result.done(row, 0), episodes[row]));
    }
  }
  return absl::OkStatus();
}

}  // namespace punctuate
