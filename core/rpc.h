#pragma once

#include <grpcpp/grpcpp.h>

#include <atomic>
#include <functional>
#include <memory>
#include <string>

#include "core/status.h"

// gRPC as every Punctuate service and client sets it up.
namespace punctuate {

inline constexpr char kConnectionLost[] =
    "the connection has closed; start the program there again, or check the network";

struct Endpoint {
  // HOST:PORT, or PORT alone for loopback.
  std::string address;
  // A folder with ca.pem, cert.pem and key.pem for mutual TLS. Empty means plain text, which only
  // loopback may use.
  std::string tls_dir;
};

// Serves one service, with reflection and health checks, until it is destroyed.
class RpcServer {
 public:
  // Port 0 picks a free port. Fails with UNAVAILABLE if the port is taken. `service` must outlive
  // the server.
  static absl::StatusOr<std::unique_ptr<RpcServer>> Start(const Endpoint& endpoint,
                                                          grpc::Service* service);
  // Calls still open after a moment are cancelled.
  ~RpcServer();

  // With the port that was bound.
  const std::string& address() const { return address_; }
  int port() const { return port_; }

 private:
  RpcServer() = default;

  std::unique_ptr<grpc::Server> server_;
  std::string address_;
  int port_ = 0;
};

// Connects lazily, and reconnects within a second of the server's return. A silent peer is noticed
// within ten seconds.
absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const Endpoint& endpoint);

// For people, after a call has failed with UNAVAILABLE or run out of time. It names a certificate
// that has expired, or is for another host or lab, which may take two seconds to find out.
std::string WhyUnreachable(const Endpoint& endpoint, absl::string_view grpc_message);

// Limits a service's open-ended streams, each of which holds a thread.
class Watchers {
 public:
  static constexpr int kMost = 100;

  // Runs `stream`, or fails at once with RESOURCE_EXHAUSTED.
  grpc::Status Admit(const std::function<grpc::Status()>& stream);

 private:
  std::atomic<int> count_ = 0;
};

grpc::Status ToRpc(const absl::Status& status);
// Where gRPC itself reports a broken connection, the message gives the cause and the next step.
absl::Status FromRpc(const grpc::Status& status);

}  // namespace punctuate
