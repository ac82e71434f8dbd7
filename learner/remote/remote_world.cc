#include "learner/remote/remote_world.h"

#include <spdlog/spdlog.h>

#include <optional>

#include "core/config.h"
#include "core/wait.h"
#include "learner/remote/executor_client.h"

namespace punctuate {
namespace {

// How far a batch has been answered.
class Progress {
 public:
  explicit Progress(const v1::Batch& batch) : batch_(batch) {
    rest_.set_robot_state(batch.robot_state());
    *rest_.mutable_ensemble() = batch.ensemble();
    SkipAnswered();
  }

  bool done() const { return trial_ == batch_.trials_size(); }
  uint64_t trial_id() const { return batch_.trials(trial_).id(); }

  // As many of the unanswered episodes as suit one request.
  v1::Batch Next() const {
    constexpr size_t kFullBytes = 1 << 20;
    v1::Batch next = rest_;
    size_t bytes = 0;
    for (int i = trial_; i < batch_.trials_size() && bytes < kFullBytes; ++i) {
      if (batch_.trials(i).episodes() == 0) continue;
      bytes += (*next.add_trials() = batch_.trials(i)).ByteSizeLong();
    }
    v1::Trial& first = *next.mutable_trials(0);
    first.set_first_episode(first.first_episode() + episode_);
    first.set_episodes(first.episodes() - episode_);
    return next;
  }

  void Advance(const v1::Episode& episode) {
    rest_.set_robot_state(episode.robot_state());
    ++episode_;
    SkipAnswered();
  }

 private:
  void SkipAnswered() {
    for (; !done() && episode_ == batch_.trials(trial_).episodes(); ++trial_) episode_ = 0;
  }

  const v1::Batch& batch_;
  // The next request, but for its trials.
  v1::Batch rest_;
  int trial_ = 0;
  uint32_t episode_ = 0;
};

class RemoteWorld : public World {
 public:
  RemoteWorld(const std::shared_ptr<grpc::Channel>& channel, std::string address,
              v1::LeaseRequest request)
      : client_(channel), address_(std::move(address)), request_(std::move(request)) {}

  const v1::WorldDescription& Describe() const override { return description_; }

  absl::Status Run(const v1::Batch& batch, const EventSink& sink, std::stop_token stop) override {
    RETURN_IF_ERROR(failure_);
    Progress progress(batch);
    if (progress.done()) return ConfirmRest(stop);
    bool all_scored = true;
    absl::Status sink_status;
    std::optional<Stopwatch> since_lost;
    const auto pass_on = [&](v1::Event& event) {
      if (event.has_episode()) {
        since_lost.reset();
        all_scored &= event.episode().outcome() == v1::Episode::SCORED;
        event.mutable_episode()->set_trial_id(progress.trial_id());
        progress.Advance(event.episode());
      } else if (request_.as_model()) {
        return event.help().empty() ? absl::OkStatus()
                                    : absl::AbortedError("it asked for help: " + event.help());
      }
      return sink_status = sink(event);
    };
    while (!progress.done() && all_scored) {
      const absl::Status status = Request(progress.Next(), pass_on, stop);
      RETURN_IF_ERROR(sink_status);
      if (status.ok()) continue;
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      RETURN_IF_ERROR(request_.as_model() ? WaitForModel(status, since_lost, stop) : status);
    }
    return absl::OkStatus();
  }

  absl::Status CheckConnection(const std::stop_token& stop) override {
    if (client_.leased()) return absl::OkStatus();
    if (!client_.Connects()) return absl::UnavailableError(kConnectionLost);
    const absl::Status leased = TakeLease(stop);
    return leased.ok() ? leased : absl::UnavailableError(leased.message());
  }

  absl::Status TakeLease(const std::stop_token& stop) {
    // A lease is waited for far longer, so first make sure that someone answers.
    if (const absl::Status heard = client_.Describe(stop).status(); !heard.ok()) {
      return absl::IsDeadlineExceeded(heard) ? absl::UnavailableError(heard.message()) : heard;
    }
    ASSIGN_OR_RETURN(const v1::WorldDescription granted, client_.Lease(request_, stop));
    absl::Status status = CheckDescription(granted);
    if (status.ok() && description_.task().empty()) description_ = granted;
    const std::string change =
        (request_.as_model() ? ModelChange : RobotChange)(description_, granted);
    if (status.ok() && !change.empty()) {
      status = absl::UnavailableError(absl::StrCat("it now serves another world: ", granted.name(),
                                                   ", which differs in ", change));
    }
    if (!status.ok()) client_.Release();
    if (status.ok() && !boot_id_) boot_id_ = client_.boot_id();
    return status;
  }

 private:
  // Cancelling a call does not wait for the robot. A later call that ends with OK does.
  absl::Status ConfirmRest(const std::stop_token& stop) {
    if (at_rest_ || description_.simulated()) return absl::OkStatus();
    return Request(
        {}, [](v1::Event&) { return absl::OkStatus(); }, stop);
  }

  // Fails once after each boot of a real robot's machine, since nobody may be there.
  absl::Status CheckSameBoot() {
    const bool rebooted = std::exchange(boot_id_, client_.boot_id()) != client_.boot_id();
    if (!rebooted || description_.simulated()) return absl::OkStatus();
    return absl::AbortedError("its machine has restarted, so nobody may be watching the robot");
  }

  // Fails with UNAVAILABLE if another try may succeed.
  absl::Status Request(v1::Batch batch, const std::function<absl::Status(v1::Event&)>& take,
                       const std::stop_token& stop) {
    const bool as_model = request_.as_model();
    // A strategy's own trials have no ids, and without them a wrong answer could not be told.
    for (int i = 0; as_model && i < batch.trials_size(); ++i)
      batch.mutable_trials(i)->set_id(i + 1);
    v1::RunRequest request;
    request.set_token(request_.token());
    *request.mutable_batch() = std::move(batch);
    ReplyChecker checker(description_, request.batch(), as_model);
    const auto check_and_take = [&](v1::Event& event) {
      RETURN_IF_ERROR(checker.Check(event));
      return take(event);
    };
    absl::Status status = client_.leased() ? absl::OkStatus() : TakeLease(stop);
    if (status.ok() && !request.batch().trials().empty()) status = CheckSameBoot();
    if (status.ok()) {
      const double patience = SilenceAllowed(request_.experiment(), description_, as_model);
      status = client_.Run(request, patience, check_and_take, stop);
      at_rest_ = status.ok();
    }
    if (status.ok()) return checker.CheckEnd();
    const bool lost = absl::IsUnavailable(status) || absl::IsCancelled(status) ||
                      absl::IsFailedPrecondition(status);
    // A pause keeps hold of the robot.
    if (!lost || stop.stop_requested()) return status;
    client_.Release();
    return absl::UnavailableError(status.message());
  }

  // A robot's failures go to its pool. A model has none, so they are settled here.
  absl::Status WaitForModel(const absl::Status& failure, std::optional<Stopwatch>& since_lost,
                            const std::stop_token& stop) {
    const std::string cause(failure.message());
    if (absl::IsUnavailable(failure)) {
      if (!since_lost) spdlog::warn("The model at {} is lost: {}", address_, cause);
      if (!since_lost) since_lost.emplace();
      if (since_lost->Seconds() <= request_.experiment().executor_patience()) {
        return Sleep(0.1, stop) ? absl::OkStatus() : absl::CancelledError("stopped");
      }
    }
    absl::Status named = absl::AbortedError("the model at " + address_ + " failed: " + cause);
    // A fit takes a refusal of its parameters for a sign that they are impossible, and goes on.
    // After any other failure it must not, or its result would rest on a broken server.
    if (!absl::IsInvalidArgument(failure)) failure_ = named;
    return named;
  }

  ExecutorClient client_;
  const std::string address_;
  const v1::LeaseRequest request_;
  v1::WorldDescription description_;
  absl::Status failure_;
  // At first it is not known, since an earlier learner may have left it moving.
  bool at_rest_ = false;
  std::optional<std::string> boot_id_;
};

}  // namespace

absl::Status CheckRole(const v1::WorldDescription& world, bool as_model) {
  if (as_model && (!world.simulated() || world.has_state())) {
    return BadInput("the ", world.name(),
                    " cannot be a model, which is simulated and has no state");
  }
  if (!as_model && world.longest_episode_seconds() == 0) {
    return BadInput("the ", world.name(), " cannot be a robot: its longest_episode_seconds is 0");
  }
  return absl::OkStatus();
}

double SilenceAllowed(const v1::Experiment& experiment, const v1::WorldDescription& world,
                      bool as_model) {
  const double episode = world.compute_seconds() + (as_model ? 0 : world.longest_episode_seconds());
  return experiment.executor_timeout() + 2 * episode;
}

absl::StatusOr<std::unique_ptr<World>> ConnectToExecutor(const Endpoint& endpoint,
                                                         const v1::LeaseRequest& request,
                                                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto channel, OpenChannel(endpoint));
  auto world = std::make_unique<RemoteWorld>(channel, endpoint.address, request);
  const absl::Status answer = ExecutorClient(channel).AwaitDescription(stop).status();
  RETURN_IF_ERROR(CheckExecutorIsThere(endpoint, answer));
  const absl::Status status = world->TakeLease(stop);
  if (stop.stop_requested()) return absl::CancelledError("stopped");
  const std::string executor = "the executor at " + endpoint.address;
  if (status.ok()) {
    const v1::WorldDescription& description = world->Describe();
    if (!SameName(description.task(), request.experiment().task())) {
      return BadInput(executor, " is for the task ", description.task(), ", not ",
                      request.experiment().task());
    }
    RETURN_IF_ERROR(WithContext(executor, CheckRole(description, request.as_model())));
    return world;
  }
  if (absl::IsDataLoss(status)) {
    return BadInput(executor, " gave a wrong description: ", status.message());
  }
  // Another learner's hold may end, so trying again is not in vain.
  if (absl::IsFailedPrecondition(status)) return WithContext(executor + " refused", status);
  return BadInput(executor, " refused: ", status.message());
}

}  // namespace punctuate
