#include "learner/remote/executor_client.h"

#include <atomic>
#include <cmath>
#include <thread>
#include <utility>

#include "core/config_value.h"
#include "core/wait.h"
#include "learner/remote/contract.h"

namespace punctuate {
namespace {

constexpr int kDescribeSeconds = 3;
constexpr double kGrantSeconds = 15;

absl::Status FromServer(const grpc::Status& status) {
  const absl::Status plain = FromRpc(status);
  return {plain.code(), Quoted(plain.message())};
}

// Cancels a call on a stop, or once it has been silent for too long. Keepalive pings cannot tell:
// gRPC answers them even while the server's own code hangs.
class Watchdog {
 public:
  Watchdog(grpc::ClientContext& call, double patience, const std::stop_token& stop)
      : patience_(patience),
        due_(patience),
        cancel_(stop, [&call] { call.TryCancel(); }),
        thread_([this, &call](const std::stop_token& done) {
          while (!expired_ && Sleep(0.25, done)) expired_ = clock_.Seconds() > due_;
          if (expired_) call.TryCancel();
        }) {}

  void Restart() { due_ = clock_.Seconds() + patience_; }
  void Suspend() { due_ = HUGE_VAL; }

  absl::Status Explain(const grpc::Status& ending) const {
    if (ending.ok() || !expired_) return FromServer(ending);
    return absl::DeadlineExceededError("it hangs: it was silent for " +
                                       DurationText(std::ceil(patience_)));
  }

 private:
  const Stopwatch clock_;
  const double patience_;
  std::atomic<double> due_;
  std::atomic<bool> expired_ = false;
  std::stop_callback<std::function<void()>> cancel_;
  std::jthread thread_;
};

}  // namespace

absl::StatusOr<v1::WorldDescription> ExecutorClient::Describe(const std::stop_token& stop) {
  grpc::ClientContext context;
  const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(kDescribeSeconds));
  v1::WorldDescription description;
  RETURN_IF_ERROR(FromServer(stub_->Describe(&context, {}, &description)));
  return description;
}

absl::StatusOr<v1::WorldDescription> ExecutorClient::AwaitDescription(const std::stop_token& stop) {
  const Stopwatch stopwatch;
  absl::StatusOr<v1::WorldDescription> description = Describe(stop);
  while (absl::IsUnavailable(description.status()) && stopwatch.Seconds() < kDescribeSeconds &&
         Sleep(0.01, stop)) {
    // A channel connects again only while a thread waits on it.
    channel_->WaitForConnected(std::chrono::system_clock::now() + std::chrono::milliseconds(50));
    description = Describe(stop);
  }
  if (stop.stop_requested()) return absl::CancelledError("stopped");
  return description;
}

absl::StatusOr<v1::WorldDescription> ExecutorClient::Lease(const v1::LeaseRequest& request,
                                                           const std::stop_token& stop) {
  Release();
  lease_context_ = std::make_unique<grpc::ClientContext>();
  const Watchdog watchdog(*lease_context_, kGrantSeconds, stop);
  lease_ = stub_->Lease(lease_context_.get(), request);
  if (v1::LeaseGrant grant; lease_->Read(&grant)) {
    // With no thread waiting on the channel, gRPC answers the server's pings up to five seconds
    // late, and the server then takes the lease back.
    leased_ = true;
    listener_ = std::thread([this] {
      for (v1::LeaseGrant unread; lease_->Read(&unread);) {
      }
      leased_ = false;
    });
    boot_id_ = grant.boot_id();
    return grant.description();
  }
  RETURN_IF_ERROR(watchdog.Explain(std::exchange(lease_, nullptr)->Finish()));
  return absl::UnavailableError("it granted no lease");
}

bool ExecutorClient::Connects() {
  return channel_->WaitForConnected(std::chrono::system_clock::now() +
                                    std::chrono::milliseconds(20));
}

void ExecutorClient::Release() {
  if (!lease_) return;
  lease_context_->TryCancel();
  listener_.join();
  std::exchange(lease_, nullptr)->Finish();
}

absl::Status ExecutorClient::Run(const v1::RunRequest& request, double patience,
                                 const std::function<absl::Status(v1::Event&)>& take,
                                 const std::stop_token& stop) {
  grpc::ClientContext context;
  Watchdog watchdog(context, patience, stop);
  const auto reader = stub_->Run(&context, request);
  absl::Status taken;
  bool needs_help = false;
  for (v1::RunReply reply; reader->Read(&reply);) {
    if (reply.events().empty() || !taken.ok()) continue;
    watchdog.Suspend();
    for (v1::Event& event : *reply.mutable_events()) {
      if (event.has_help()) event.set_help(Quoted(event.help()));
      if (!event.episode().reason().empty()) {
        event.mutable_episode()->set_reason(Quoted(event.episode().reason()));
      }
      if (!event.has_live()) needs_help = !event.help().empty();
      if (taken.ok()) taken = take(event);
    }
    if (!taken.ok()) context.TryCancel();
    if (!needs_help) watchdog.Restart();
  }
  taken.Update(watchdog.Explain(reader->Finish()));
  return taken;
}

absl::Status CheckExecutorIsThere(const Endpoint& endpoint, const absl::Status& answer) {
  if (absl::IsCancelled(answer)) return answer;
  if (absl::IsUnimplemented(answer)) {
    return BadInput("the server at ", endpoint.address, " is not an executor");
  }
  if (!absl::IsUnavailable(answer) && !absl::IsDeadlineExceeded(answer)) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("no executor answers at ", endpoint.address, ": ",
                                             WhyUnreachable(endpoint, answer.message())));
}

}  // namespace punctuate
