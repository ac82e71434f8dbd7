#include "tasks/box_push/simulator.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/parallel.h"
#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"

namespace punctuate::box_push {
namespace {

// One call is long enough to keep lanes and threads busy, and short enough to cancel and to hold.
constexpr double kKernelTicksPerThread = 5'000'000;
// Of a tick with a trace or in Box2D, in the kernel's ticks.
constexpr int kSlowTickCost = 100;

}  // namespace

Simulator::Simulator(const Arena& arena, const Abilities& abilities, Physics physics,
                     v1::WorldDescription description)
    : BatchWorld(std::move(description), kTrialLimits),
      arena_(arena),
      abilities_(abilities),
      physics_(physics) {}

absl::Status Simulator::CheckTrial(const v1::Trial& trial) const {
  return CheckPlayable(arena_, trial);
}

double Simulator::EpisodesPerThread(const v1::Trial& trial) const {
  const bool slow = trial.want_trace() || physics_ != RunKernel;
  return kKernelTicksPerThread /
         (std::max(TicksOf(arena_, trial), 100) * (slow ? kSlowTickCost : 1));
}

absl::Status Simulator::PlayAll(std::span<const EpisodeRequest> requests, const EventSink& sink,
                                const std::stop_token& stop) {
  if (stop.stop_requested()) return absl::CancelledError("stopped");
  jobs_.clear();
  plans_.clear();
  // Jobs point into both. Each trial and each set of parameters is decoded once.
  plans_.reserve(requests.size());
  std::unordered_map<const double*, Abilities> decoded;
  const v1::Trial* planned = nullptr;
  for (const EpisodeRequest& request : requests) {
    if (std::exchange(planned, request.trial) != request.trial) {
      plans_.push_back(MakePlan(arena_, *request.trial));
      if (Describe().trace_channels().empty()) plans_.back().want_trace = false;
    }
    Job& job = jobs_.emplace_back(Job{&plans_.back(), &abilities_, request.seed});
    if (request.parameters.empty()) continue;
    const auto [found, is_new] = decoded.try_emplace(request.parameters.data());
    if (is_new) {
      ASSIGN_OR_RETURN(found->second, AbilitiesFromParameters(arena_, request.parameters));
    }
    job.abilities = &found->second;
  }

  if (plays_.size() < jobs_.size()) plays_.resize(jobs_.size());
  for (size_t first = 0; first < jobs_.size();) first = PlayAlike(first);

  v1::Event event;
  v1::Episode* episode = event.mutable_episode();
  for (size_t i = 0; i < jobs_.size(); ++i) {
    episode->set_trial_id(requests[i].trial->id());
    episode->set_index(requests[i].index);
    Report(jobs_[i].seed, plays_[i], episode);
    RETURN_IF_ERROR(sink(event));
  }
  return absl::OkStatus();
}

size_t Simulator::PlayAlike(size_t first) {
  size_t end = arena_.networks ? first + 1 : jobs_.size();
  while (end < jobs_.size() && jobs_[end].plan->network.units == jobs_[first].plan->network.units) {
    ++end;
  }
  std::atomic<size_t> next_job = 0;
  const auto work = [&](size_t /*thread*/) {
    physics_(arena_, std::span(jobs_).subspan(first, end - first), std::span(plays_).subspan(first),
             next_job);
  };
  const size_t threads = std::min<size_t>(Threads(), end - first);
  threads == 1 ? work(0) : InParallel(threads, work);
  return end;
}

void Simulator::Report(uint64_t /*seed*/, Play& play, v1::Episode* episode) {
  Score(arena_, play, episode);
  // A start is of use only to replay a trace, and would cost the kernel 2% of its speed.
  play.trace.empty() ? episode->clear_start() : SetStart(play, episode);
  SetTrace(play, episode);
}

}  // namespace punctuate::box_push
