#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <thread>

#include "core/rpc.h"
#include "core/world.h"
#include "punctuate/v1/executor.grpc.pb.h"

namespace punctuate {

// The three calls of the Executor service. None waits for ever on a silent server: each then fails
// with DEADLINE_EXCEEDED. One thread at a time may use it.
class ExecutorClient {
 public:
  explicit ExecutorClient(const std::shared_ptr<grpc::Channel>& channel)
      : channel_(channel), stub_(v1::Executor::NewStub(channel)) {}
  ~ExecutorClient() { Release(); }

  absl::StatusOr<v1::WorldDescription> Describe(const std::stop_token& stop);
  // Gives an executor that was started at the same moment a few seconds to come up.
  absl::StatusOr<v1::WorldDescription> AwaitDescription(const std::stop_token& stop);

  // Gives up any earlier lease, and holds this one until Release.
  absl::StatusOr<v1::WorldDescription> Lease(const v1::LeaseRequest& request,
                                             const std::stop_token& stop);
  void Release();
  // False too once the executor or the connection has ended the lease.
  bool leased() const { return leased_; }
  // Tries to connect, for no more than a moment.
  bool Connects();
  // From the latest grant.
  const std::string& boot_id() const { return boot_id_; }

  // Gives `take` each event, with its texts made safe to show, and ends the call if that fails.
  // The server may be silent for `patience` seconds at a time, or while it waits for help.
  absl::Status Run(const v1::RunRequest& request, double patience,
                   const std::function<absl::Status(v1::Event&)>& take,
                   const std::stop_token& stop);

 private:
  const std::shared_ptr<grpc::Channel> channel_;
  const std::unique_ptr<v1::Executor::Stub> stub_;
  std::unique_ptr<grpc::ClientContext> lease_context_;
  std::unique_ptr<grpc::ClientReader<v1::LeaseGrant>> lease_;
  std::thread listener_;
  std::atomic<bool> leased_ = false;
  std::string boot_id_;
};

// Fails with advice if the answer to Describe shows that no executor is at the endpoint.
absl::Status CheckExecutorIsThere(const Endpoint& endpoint, const absl::Status& answer);

}  // namespace punctuate
