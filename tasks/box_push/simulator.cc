#include "tasks/box_push/simulator.h"

#include <algorithm>

#include "core/parallel.h"
#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"

namespace punctuate::box_push {
namespace {

// A pass is long enough to keep lanes and threads busy, and short enough to cancel and to hold.
constexpr int64_t kKernelTicksPerThread = 5'000'000;
constexpr int64_t kSlowTickCost = 100;

}  // namespace

Simulator::Simulator(const Arena& arena, const Abilities& abilities, Physics physics,
                     v1::WorldDescription description)
    : arena_(arena),
      abilities_(abilities),
      physics_(physics),
      description_(std::move(description)) {}

absl::StatusOr<const Abilities*> Simulator::Decode(
    const google::protobuf::RepeatedField<double>& parameters) {
  if (description_.parameters().empty()) return BadInput("a robot has no parameters to set");
  ASSIGN_OR_RETURN(
      decoded_.emplace_back(),
      AbilitiesFromParameters(arena_, {parameters.data(), static_cast<size_t>(parameters.size())}));
  return &decoded_.back();
}

absl::Status Simulator::Run(const v1::Batch& batch, const EventSink& sink, std::stop_token stop) {
  plans_.clear();
  decoded_.clear();
  jobs_.clear();
  origins_.clear();
  // A robot with state must finish each episode before it knows how it will run the next.
  const int64_t pass_cost = description_.has_state() ? 0 : kKernelTicksPerThread * Threads();
  int64_t queued_cost = 0;
  std::vector<const Abilities*> ensemble;
  for (const v1::ParameterSet& set : batch.ensemble()) {
    ASSIGN_OR_RETURN(ensemble.emplace_back(), Decode(set.values()));
  }
  if (ensemble.empty()) ensemble.push_back(&abilities_);
  for (const v1::Trial& trial : batch.trials()) {
    ASSIGN_OR_RETURN(plans_.emplace_back(), MakePlan(arena_, trial));
    const Abilities* own = nullptr;
    if (!trial.parameters().empty()) {
      ASSIGN_OR_RETURN(own, Decode(trial.parameters()));
    }
    if (trial.restore() && trial.first_episode() == 0) Restore();
    Job job{.plan = &plans_.back()};
    if (description_.trace_channels().empty()) plans_.back().want_trace = false;
    const bool slow = job.plan->want_trace || physics_ != RunKernel;
    const int64_t cost = std::max(job.plan->ticks, 100) * (slow ? kSlowTickCost : 1);
    for (uint32_t i = 0; i < trial.episodes(); ++i) {
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      const uint32_t index = trial.first_episode() + i;
      job.seed = EpisodeSeed(trial, index);
      job.abilities = own != nullptr ? own : ensemble[index % ensemble.size()];
      jobs_.push_back(job);
      origins_.push_back({trial.id(), index});
      queued_cost += cost;
      if (queued_cost < pass_cost) continue;
      RETURN_IF_ERROR(RunQueued(sink));
      queued_cost = 0;
    }
  }
  return RunQueued(sink);
}

absl::Status Simulator::RunQueued(const EventSink& sink) {
  if (plays_.size() < jobs_.size()) plays_.resize(jobs_.size());
  std::atomic<size_t> next_job = 0;
  const auto work = [&](size_t /*thread*/) { physics_(arena_, jobs_, plays_, next_job); };
  const int threads = std::min(Threads(), static_cast<int>(jobs_.size()));
  if (threads == 1) work(0);
  if (threads > 1) InParallel(threads, work);

  v1::Event event;
  v1::Episode* episode = event.mutable_episode();
  for (size_t i = 0; i < jobs_.size(); ++i) {
    episode->set_trial_id(origins_[i].trial_id);
    episode->set_index(origins_[i].index);
    Report(jobs_[i].seed, plays_[i], episode);
    RETURN_IF_ERROR(sink(event));
  }
  jobs_.clear();
  origins_.clear();
  return absl::OkStatus();
}

void Simulator::Report(uint64_t /*seed*/, Play& play, v1::Episode* episode) {
  Score(arena_, play, episode);
  SetTrace(play, episode);
}

}  // namespace punctuate::box_push
