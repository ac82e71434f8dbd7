#include "learner/remote/conformance/conformance.h"

#include <absl/strings/str_format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "core/wait.h"
#include "learner/remote/conformance/dynamics_rules.h"
#include "learner/remote/conformance/server_under_test.h"
#include "learner/remote/remote_world.h"
#include "learner/run/run_setup.h"
#include "learner/search/search.h"

namespace punctuate {
namespace {

// Three for `run`, one for `runs_apart`, and three that `cancel` should cut short.
constexpr int kMostRealEpisodes = 7;
// The longest that a real robot may take to come to rest.
constexpr double kRestSeconds = 2;

absl::Status Demand(bool kept, absl::string_view otherwise) {
  return kept ? absl::OkStatus() : absl::DataLossError(otherwise);
}

absl::Status DemandRefusal(const absl::Status& answer, absl::StatusCode code) {
  if (answer.code() == code) return absl::OkStatus();
  return Demand(false, absl::StrCat("it answered ", answer.ToString(), ", and not ",
                                    absl::StatusCodeToString(code)));
}

// By their bytes, since a trace may hold NaN.
bool SameEpisodes(const Episodes& a, const Episodes& b) {
  const auto bytes = [](const v1::Episode& episode) { return episode.SerializeAsString(); };
  return std::ranges::equal(a, b, {}, bytes, bytes);
}

// Sways each command slowly by a twentieth of its range at most: about 0, or about its middle if it
// cannot be 0.
v1::Controller GentlePolicy(const v1::PolicyEncoding& encoding, int number) {
  v1::Controller controller;
  v1::Policy& policy = *controller.mutable_policy();
  policy.set_tick(encoding.tick());
  policy.add_frequencies(0.5);
  v1::Policy::Layer& layer = *policy.add_layers();
  layer.set_units(encoding.commands_size());
  for (const v1::Quantity& command : encoding.commands()) {
    const double sway = (command.max() - command.min()) / 20;
    const double rest =
        command.min() <= 0 && command.max() >= 0 ? 0 : (command.min() + command.max()) / 2;
    policy.add_lows(std::max(rest - sway, command.min()));
    policy.add_highs(std::min(rest + sway, command.max()));
    for (const double weight : {1.0 / (1 + number), 0.0, 0.0}) layer.add_weights(weight);
  }
  return controller;
}

class ContractChecker {
 public:
  ContractChecker(const ConformanceOptions& options, std::shared_ptr<grpc::Channel> channel,
                  const std::function<void(const Verdict&)>& report, std::stop_token stop)
      : options_(options),
        report_(report),
        stop_(std::move(stop)),
        server_(std::move(channel), stop_) {}

  void CheckAll(const absl::StatusOr<v1::WorldDescription>& described) {
    Require("describe", "Describe gives a valid description", [&] { return Describes(described); });
    const bool robot = CheckRole(world_, /*as_model=*/false).ok();
    const std::string unless_robot = robot ? "" : "it is only a model";
    CheckLeases(unless_robot);
    if (obstacle_.empty() && !world_.simulated() &&
        !options_.may_move(world_.name(), kMostRealEpisodes)) {
      obstacle_ = "the robot may not move";
    }
    Require("run", "Run gives each episode, valid and in order", [&] { return Runs(); });
    Test("traces", "A trace is given when it is wanted",
         world_.trace_channels().empty() ? "it has no trace_channels" : "",
         [&] { return Demand(!first_[0].trace().values().empty(), "it gave none"); });
    Test("time", "No episode takes more than longest_episode_seconds", unless_robot,
         [&] { return KeepsTime(); });
    Test("bad_trial", "A controller that does not fit the encoding is refused", "",
         [&] { return RefusesBadTrial(); });
    Test("journal", "A repeated episode comes from the journal, even under a new lease",
         unless_robot, [&] { return Journals(); });
    Test("reused_id", "An id that comes back with another seed is refused", unless_robot, [&] {
      return DemandRefusal(server_.Play(Reseeded()).status(), absl::StatusCode::kInvalidArgument);
    });
    Test("runs_apart", "Each run has trial ids of its own", unless_robot, [&] {
      RETURN_IF_ERROR(server_.LeaseAfresh());
      const Stopwatch stopwatch;
      RETURN_IF_ERROR(server_.Play(Reseeded()).status());
      episode_seconds_ = stopwatch.Seconds();
      return absl::OkStatus();
    });
    Test("repeatable", "A simulated episode follows from its trial",
         world_.simulated() ? "" : "it is not simulated", [&] { return Repeats(); });
    Test("cancel", "The world stops promptly when its call is cancelled", "",
         [&] { return Cancels(); });
    CheckModel();
  }

 private:
  void CheckLeases(const std::string& unless_robot) {
    Require("lease", "Lease grants the world that Describe gave", [&] { return Grants(); });
    Test("wrong_task", "A lease for another task is refused", "", [&] {
      v1::LeaseRequest other = request_;
      other.mutable_experiment()->set_task(world_.task() + "_other");
      return DemandRefusal(server_.LeaseBeside(other), absl::StatusCode::kInvalidArgument);
    });
    Test("no_lease", "Run refuses a token that holds no lease", "", [&] {
      return DemandRefusal(server_.RunNothing(NewRunId()), absl::StatusCode::kFailedPrecondition);
    });
    Test("exclusive", "A robot that is held is refused to a second learner", unless_robot, [&] {
      v1::LeaseRequest rival = request_;
      rival.set_token(NewRunId());
      return DemandRefusal(server_.LeaseBeside(rival), absl::StatusCode::kFailedPrecondition);
    });
    Test("reconnect", "The holder's own token replaces its lease", "", [&] {
      RETURN_IF_ERROR(server_.Lease().status());
      Sleep(0.2, stop_);
      return WithContext("after the old stream ended", server_.RunNothing(request_.token()));
    });
    Require("release", "A lease ends with its stream", [&] { return server_.LeaseAfresh(); });
    Test("silence", "A silent lease lasts, with a keepalive ping every five seconds",
         options_.hold_seconds > 0 ? "" : "left out on request", [&] {
           spdlog::info("Holding a lease in silence for {} s; --quick leaves this out",
                        options_.hold_seconds);
           Sleep(options_.hold_seconds, stop_);
           absl::Status status =
               WithContext("the lease was lost", server_.RunNothing(request_.token()));
           if (!status.ok()) status.Update(server_.LeaseAgain());
           return status;
         });
  }

  void CheckModel() {
    std::string unless = CheckRole(world_, /*as_model=*/true).ok() ? "" : "it cannot be a model";
    request_.set_as_model(true);
    if (obstacle_.empty() && unless.empty() && world_.parameters().empty() &&
        absl::IsInvalidArgument(server_.LeaseAfresh())) {
      unless = "it declines to be a model";
    }
    Test("model", "A model takes repeated ids, and journals nothing", unless, [&] {
      RETURN_IF_ERROR(server_.LeaseAfresh());
      RETURN_IF_ERROR(server_.Play(batch_).status());
      return server_.Play(Reseeded()).status();
    });
    Test("deterministic", "A deterministic model ignores the seed",
         unless.empty() && !world_.deterministic() ? "it does not declare so" : unless, [&] {
           ASSIGN_OR_RETURN(const Episodes other, server_.Play(Reseeded()));
           return Demand(other[0].score() == first_[0].score(), "another seed gave another score");
         });
    if (unless.empty() && world_.parameters().empty()) unless = "it has no parameters";
    Test("parameters", "Trial.parameters and Batch.ensemble set the model's parameters", unless,
         [&] { return TakesParameters(); });
  }

  // `unless` says why the rule does not apply, if it does not. Returns false if it is broken.
  bool Test(const char* rule, const char* demand, const std::string& unless,
            const std::function<absl::Status()>& test) {
    using Kind = Verdict::Kind;
    Verdict verdict{rule, demand, Kind::kNotChecked, obstacle_};
    const bool described = !world_.task().empty();
    if (described && !unless.empty()) {
      verdict = {rule, demand, Kind::kNotApplicable, unless};
    } else if (obstacle_.empty() && !stop_.stop_requested()) {
      const absl::Status status = test();
      verdict = {rule, demand, status.ok() ? Kind::kKept : Kind::kBroken,
                 absl::IsDataLoss(status) ? std::string(status.message()) : status.ToString()};
      if (status.ok()) verdict.detail.clear();
      if (!obstacle_.empty()) verdict = {rule, demand, Kind::kNotChecked, obstacle_};
    }
    if (!stop_.stop_requested()) report_(verdict);
    return verdict.kind != Kind::kBroken;
  }

  // A rule that those after it rest on.
  void Require(const char* rule, const char* demand, const std::function<absl::Status()>& test) {
    if (!Test(rule, demand, "", test)) obstacle_ = absl::StrCat("it needs the rule ", rule);
  }

  absl::Status Describes(const absl::StatusOr<v1::WorldDescription>& described) {
    RETURN_IF_ERROR(described.status());
    RETURN_IF_ERROR(CheckDescription(*described));
    const bool as_model = !CheckRole(*described, /*as_model=*/false).ok();
    RETURN_IF_ERROR(Demand(CheckRole(*described, as_model).ok(),
                           "a robot needs longest_episode_seconds, and a model must be simulated"));
    world_ = *described;
    v1::Experiment defaults;
    defaults.set_task(world_.task());
    request_ = NewLeaseRequest(options_.experiment.value_or(defaults), NewRunId());
    request_.set_as_model(as_model);
    return absl::OkStatus();
  }

  absl::Status Grants() {
    const absl::StatusOr<v1::WorldDescription> answer = server_.Lease();
    // A robot that is in use, or closed to this caller, breaks no rule.
    if (absl::IsFailedPrecondition(answer.status()) || absl::IsPermissionDenied(answer.status())) {
      obstacle_ = std::string(answer.status().message());
    }
    ASSIGN_OR_RETURN(const v1::WorldDescription granted, answer);
    RETURN_IF_ERROR(CheckDescription(granted));
    // An experiment's options may change the rest.
    RETURN_IF_ERROR(
        Demand(granted.task() == world_.task() && granted.simulated() == world_.simulated(),
               "they differ in task or simulated"));
    world_ = granted;
    return absl::OkStatus();
  }

  // The first episode of the first batch, with another seed.
  v1::Batch Reseeded() const {
    v1::Batch batch;
    v1::Trial& trial = *batch.add_trials() = batch_.trials(0);
    trial.set_seed(trial.seed() + 1);
    trial.set_episodes(1);
    return batch;
  }

  absl::Status Runs() {
    constexpr int kMostRefusals = 100;
    for (int i = 0; i < 2; ++i) {
      v1::Trial& trial = *batch_.add_trials();
      ASSIGN_OR_RETURN(*trial.mutable_controller(), DrawController(i));
      trial.set_id(7 + i);
      trial.set_seed(0xFEDCBA9876543210 + 2 * i);
      trial.set_first_episode(3 - 3 * i);
      trial.set_episodes(2 - i);
      trial.set_want_trace(i == 0);
    }
    for (int refusals = 0; refusals < kMostRefusals; ++refusals) {
      const absl::StatusOr<Episodes> episodes = server_.Play(batch_);
      const std::optional<uint64_t> refused = std::exchange(server_.refused_trial, {});
      if (!refused) {
        ASSIGN_OR_RETURN(first_, episodes);
        return absl::OkStatus();
      }
      v1::Trial& trial = *batch_.mutable_trials(*refused == batch_.trials(0).id() ? 0 : 1);
      ASSIGN_OR_RETURN(*trial.mutable_controller(), DrawController(2 + refusals));
      trial.set_id(100 + refusals);
    }
    obstacle_ = "it refuses the controllers that a search begins with";
    return absl::OkStatus();
  }

  // One such as a run would begin with, but a gentle one for a robot that plays policies.
  absl::StatusOr<v1::Controller> DrawController(int number) const {
    if (world_.encoding().has_policy()) return GentlePolicy(world_.encoding().policy(), number);
    v1::Experiment experiment = request_.experiment();
    experiment.set_seed(experiment.seed() + number / 2);
    ASSIGN_OR_RETURN(const auto search, MakeSearch(experiment, world_));
    return search->Ask().batch.trials(number % 2).controller();
  }

  absl::Status KeepsTime() const {
    const double most = std::ranges::max(first_, {}, &v1::Episode::robot_seconds).robot_seconds();
    return Demand(most <= world_.longest_episode_seconds() * (1 + 1e-9),
                  absl::StrFormat("one took %g s of %g, so a run would overspend its budget", most,
                                  world_.longest_episode_seconds()));
  }

  absl::Status RefusesBadTrial() {
    v1::Batch batch = Reseeded();
    batch.mutable_trials(0)->set_id(20);
    v1::Controller& controller = *batch.mutable_trials(0)->mutable_controller();
    if (controller.has_bits()) controller.mutable_bits()->push_back('0');
    if (controller.has_vector())
      controller.mutable_vector()->add_values(world_.encoding().vector().min());
    if (controller.has_program()) controller.set_program("(");
    if (controller.has_policy()) {
      controller.mutable_policy()->mutable_layers(0)->add_weights(0);
    }
    return DemandRefusal(server_.Play(batch).status(), absl::StatusCode::kInvalidArgument);
  }

  absl::Status Journals() {
    request_.set_token(NewRunId());
    RETURN_IF_ERROR(server_.LeaseAgain());
    ASSIGN_OR_RETURN(const Episodes again, server_.Play(batch_));
    return Demand(SameEpisodes(again, first_), "it gave other results, so it ran them again");
  }

  absl::Status Repeats() {
    RETURN_IF_ERROR(server_.LeaseAfresh());
    ASSIGN_OR_RETURN(const Episodes again, server_.Play(batch_));
    return Demand(SameEpisodes(again, first_), "the same trials gave other results in another run");
  }

  // Whether the world has stopped shows in how soon it answers another call. A real robot is
  // cancelled early in an episode, so that playing the episode out takes too long.
  absl::Status Cancels() {
    v1::Batch batch = Reseeded();
    batch.mutable_trials(0)->set_id(21);
    batch.mutable_trials(0)->set_episodes(world_.simulated() ? 100'000 : 3);
    const std::stop_source cancel;
    const StopLink link(stop_, cancel);
    const std::jthread timer([&](const std::stop_token& done) {
      Sleep(world_.simulated() ? 0.1 : std::clamp(episode_seconds_ / 4, 0.1, 1.0), done);
      cancel.request_stop();
    });
    const absl::Status ended =
        server_.PlayOnce(batch, kReactionSeconds, cancel.get_token()).status();
    if (!absl::IsCancelled(ended)) RETURN_IF_ERROR(ended);
    const double allowed = world_.simulated() ? kReactionSeconds + 2 * world_.compute_seconds()
                                              : std::clamp(episode_seconds_ / 2, 1.0, kRestSeconds);
    const Stopwatch since_cancel;
    const absl::Status rest = server_.PlayOnce({}, allowed, stop_).status();
    if (!absl::IsDeadlineExceeded(rest)) RETURN_IF_ERROR(rest);
    // Some servers answer an empty batch at once, and queue only those that have trials.
    const absl::Status next =
        rest.ok()
            ? server_.PlayOnce(world_.simulated() ? batch_ : Reseeded(), allowed, stop_).status()
            : rest;
    const bool late = !world_.simulated() && since_cancel.Seconds() > allowed;
    return Demand(!late && !absl::IsDeadlineExceeded(next),
                  absl::StrFormat("it was still busy %.1f s after the cancellation", allowed));
  }

  absl::Status TakesParameters() {
    v1::ParameterSet own;
    v1::ParameterSet other;
    for (const v1::Quantity& p : world_.parameters()) {
      own.add_values(p.value());
      // Not far, since a model may refuse values that are each in range and make no sense together.
      const double room = p.max() - p.value() > p.value() - p.min() ? p.max() : p.min();
      other.add_values(p.value() + (room - p.value()) / 8);
    }
    const auto play_with = [&](const v1::ParameterSet& set) {
      v1::Batch batch = batch_;
      for (v1::Trial& trial : *batch.mutable_trials()) *trial.mutable_parameters() = set.values();
      return server_.Play(batch);
    };
    ASSIGN_OR_RETURN(const Episodes changed, play_with(other));
    ASSIGN_OR_RETURN(const Episodes plain, server_.Play(batch_));
    ASSIGN_OR_RETURN(const Episodes stated, play_with(own));
    RETURN_IF_ERROR(Demand(SameEpisodes(plain, stated),
                           "a trial with no parameters did not use the declared values"));
    RETURN_IF_ERROR(Demand(!SameEpisodes(plain, changed),
                           "other parameters changed no score, measurement or trace"));
    v1::Batch mixed = batch_;
    *mixed.add_ensemble() = own;
    *mixed.add_ensemble() = other;
    ASSIGN_OR_RETURN(const Episodes from_ensemble, server_.Play(mixed));
    // The episodes have the indices 3, 4 and 0.
    RETURN_IF_ERROR(Demand(SameEpisodes(from_ensemble, {changed[0], plain[1], plain[2]}),
                           "episode i did not use the ensemble's set i modulo their count"));
    other.add_values(0);
    return WithContext(
        "given one parameter too many",
        DemandRefusal(play_with(other).status(), absl::StatusCode::kInvalidArgument));
  }

  const ConformanceOptions& options_;
  const std::function<void(const Verdict&)>& report_;
  const std::stop_token stop_;
  ServerUnderTest server_;
  v1::WorldDescription& world_ = server_.world;
  v1::LeaseRequest& request_ = server_.request;
  // Why no more rules can be checked.
  std::string obstacle_;
  // The first batch, and its episodes.
  v1::Batch batch_;
  Episodes first_;
  // How long one episode took, by this machine's clock.
  double episode_seconds_ = 0;
};

}  // namespace

absl::Status CheckConformance(const ConformanceOptions& options,
                              const std::function<void(const Verdict&)>& report,
                              const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto channel, OpenChannel(options.endpoint));
  const auto described = ExecutorClient(channel).AwaitDescription(stop);
  // A robot that plays policies serves its Dynamics too.
  if (described.ok() ? described->encoding().has_policy()
                     : absl::IsUnimplemented(described.status())) {
    absl::Status checked = CheckDynamicsRules(options.endpoint, report, stop);
    if (absl::IsUnimplemented(checked) && described.ok()) {
      report({"dynamics", "A robot that plays policies serves Dynamics", Verdict::Kind::kBroken,
              "it does not"});
    } else if (!absl::IsUnimplemented(checked) && !(described.ok() && checked.ok())) {
      return checked;
    }
  }
  RETURN_IF_ERROR(CheckExecutorIsThere(options.endpoint, described.status()));
  ContractChecker(options, channel, report, stop).CheckAll(described);
  return stop.stop_requested() ? absl::CancelledError("stopped") : absl::OkStatus();
}

}  // namespace punctuate
