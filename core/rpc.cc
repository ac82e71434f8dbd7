#include "core/rpc.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>
#include <google/protobuf/descriptor.pb.h>
#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>

#include <algorithm>
#include <chrono>
#include <mutex>
#include <tuple>

#include "core/tls.h"
#include "grpc/health/v1/health.pb.h"

#if GRPC_CPP_VERSION_MAJOR * 100 + GRPC_CPP_VERSION_MINOR >= 165
#define PUNCTUATE_GRPC_LOGS_WITH_ABSEIL
#include <absl/log/globals.h>
#endif

namespace punctuate {
namespace {

constexpr int kMaxMessageBytes = 64 << 20;
constexpr int kPingMilliseconds = 5000;

struct HostAndPort {
  std::string host = "127.0.0.1";
  int port = 0;
};

bool IsLoopback(const std::string& host) {
  in_addr ip{};
  return absl::EqualsIgnoreCase(host, "localhost") || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24 == 127);
}

absl::StatusOr<HostAndPort> ParseEndpoint(const Endpoint& endpoint) {
  const std::string& address = endpoint.address;
  const size_t colon = address.rfind(':');
  HostAndPort parsed;
  if (colon != std::string::npos && colon > 0) parsed.host = address.substr(0, colon);
  if (!absl::SimpleAtoi(address.substr(colon + 1), &parsed.port) || parsed.port < 0 ||
      parsed.port > 65535 || absl::StrContains(address, '/')) {
    return BadInput("'", address, "' is not an address; write HOST:PORT, as in 127.0.0.1:7421");
  }
  if (endpoint.tls_dir.empty() && !IsLoopback(parsed.host)) {
    return BadInput(address,
                    " is beyond loopback, so it needs mutual TLS: make certificates "
                    "with `punctuate keys DIR`, and pass --tls DIR");
  }
  return parsed;
}

// Lets a watcher's certificate call only what its proto file declares to have no side effects, so
// that a new method is closed until it is opened.
class WatchersOnlyRead : public grpc::AuthMetadataProcessor {
 public:
  bool IsBlocking() const override { return false; }

  grpc::Status Process(const InputMetadata& call, grpc::AuthContext* peer, OutputMetadata*,
                       OutputMetadata*) override {
    const auto is_watcher = [](grpc::string_ref name) { return name.starts_with(kWatcherPrefix); };
    const auto path = call.find(":path");
    if (std::ranges::none_of(peer->FindPropertyValues("x509_common_name"), is_watcher) ||
        (path != call.end() && OnlyReads({path->second.begin(), path->second.end()}))) {
      return grpc::Status::OK;
    }
    return {grpc::StatusCode::PERMISSION_DENIED,
            "a watcher's certificate can read, but not control"};
  }

 private:
  // `path` is "/package.Service/Method".
  static bool OnlyReads(const std::string& path) {
    const auto* method = google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
        absl::StrReplaceAll(absl::StripPrefix(path, "/"), {{"/", "."}}));
    return path.starts_with("/grpc.reflection.") ||
           (method != nullptr && method->options().idempotency_level() ==
                                     google::protobuf::MethodOptions::NO_SIDE_EFFECTS);
  }
};

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ServerCredentialsOf(
    const std::string& folder) {
  if (folder.empty()) return grpc::InsecureServerCredentials();
  ASSIGN_OR_RETURN(const TlsKeys keys, ReadTlsKeys(folder));
  if (keys.is_watcher) return BadInput("--tls ", folder, ": a watcher's certificate cannot serve");
  grpc::SslServerCredentialsOptions options(
      GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = keys.authority + "\n" + keys.watchers_authority;
  options.pem_key_cert_pairs.push_back({keys.key, keys.certificate});
  auto credentials = grpc::SslServerCredentials(options);
  credentials->SetAuthMetadataProcessor(std::make_shared<WatchersOnlyRead>());
  return credentials;
}

void SilenceGrpc() {
#ifdef PUNCTUATE_GRPC_LOGS_WITH_ABSEIL
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);
#else
  gpr_set_log_function([](gpr_log_func_args*) {});
#endif
}

void SetUpGrpc() {
  static std::once_flag once;
  std::call_once(once, [] {
    // Failures reach the user as our own messages, unless gRPC's are asked for.
    if (std::getenv("GRPC_VERBOSITY") == nullptr) SilenceGrpc();
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    // Reflection can describe the health service only if its descriptor is linked in.
    std::ignore = grpc::health::v1::HealthCheckRequest::descriptor();
    // Held for the life of the process: tearing gRPC down can take seconds.
    grpc_init();
  });
}

constexpr std::pair<const char*, int> kSharedArguments[] = {
    {GRPC_ARG_KEEPALIVE_TIME_MS, kPingMilliseconds},
    {GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingMilliseconds},
    // Newer versions of gRPC wait for this one instead.
    {"grpc.http2.ping_timeout_ms", kPingMilliseconds},
    // A stream may be silent for a whole trial, and must still be watched.
    {GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0},
    {GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, kMaxMessageBytes},
};

constexpr char kNothingListens[] = "nothing listens there; start it, or check the address";
constexpr char kNoRoute[] = "its machine cannot be reached; check that it is on, and the network";
constexpr char kUnknownName[] = "no machine has that name; check its spelling";
constexpr char kSilence[] = "it does not answer in time; check its machine and the network";
constexpr char kNoConnection[] =
    "no connection can be made; check that it runs, with the same lab's --tls at both ends or at "
    "neither";

// Any other message is the server's own, and comes back unchanged.
absl::string_view InPlainWords(absl::string_view message) {
  constexpr std::pair<const char*, const char*> kBeginnings[] = {
      {"Socket closed", kConnectionLost},
      {"Connection reset", kConnectionLost},
      {"Broken pipe", kConnectionLost},
      {"recvmsg:", kConnectionLost},
      {"sendmsg:", kConnectionLost},
      {"Stream removed", kConnectionLost},
      {"Received RST_STREAM", kConnectionLost},
      {"GOAWAY received", kConnectionLost},
      {"Cancelling all calls", kConnectionLost},
      {"CANCELLED", kConnectionLost},
      {"Transport closed", kConnectionLost},
      {"keepalive watchdog timeout", kSilence},
      {"ping timeout", kSilence},
      {"Connection timed out", kSilence},
      {"Deadline Exceeded", kSilence},
      {"No route to host", kNoRoute},
      {"DNS resolution failed", kUnknownName},
      {"errors resolving", kUnknownName}};
  for (const auto& [beginning, words] : kBeginnings) {
    if (absl::StartsWith(message, beginning)) return words;
  }
  if (!absl::StartsWith(message, "failed to connect to all addresses") &&
      !absl::StartsWith(message, "connections to all backends failing")) {
    return message;
  }
  if (absl::StrContains(message, "Connection refused")) return kNothingListens;
  const bool no_route =
      absl::StrContains(message, "No route to host") || absl::StrContains(message, "unreachable");
  return no_route ? kNoRoute : kNoConnection;
}

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(const Endpoint& endpoint,
                                                            grpc::Service* service) {
  ASSIGN_OR_RETURN(HostAndPort wanted, ParseEndpoint(endpoint));
  // Binding a name succeeds if any of its addresses is free, which would let two servers share it.
  if (absl::EqualsIgnoreCase(wanted.host, "localhost")) wanted.host = "127.0.0.1";
  SetUpGrpc();
  ASSIGN_OR_RETURN(const auto credentials, ServerCredentialsOf(endpoint.tls_dir));
  std::unique_ptr<RpcServer> server(new RpcServer);
  grpc::ServerBuilder builder;
  for (const auto& [name, value] : kSharedArguments) builder.AddChannelArgument(name, value);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  builder.AddListeningPort(absl::StrCat(wanted.host, ":", wanted.port), credentials,
                           &server->port_);
  builder.RegisterService(service);
  server->server_ = builder.BuildAndStart();
  if (server->server_ == nullptr) {
    return absl::UnavailableError(
        absl::StrCat("cannot listen on ", endpoint.address,
                     ": the port is in use, or the address is not this machine's"));
  }
  server->address_ = absl::StrCat(wanted.host, ":", server->port_);
  return server;
}

RpcServer::~RpcServer() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(300));
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const Endpoint& endpoint) {
  ASSIGN_OR_RETURN(const HostAndPort peer, ParseEndpoint(endpoint));
  SetUpGrpc();
  auto credentials = grpc::InsecureChannelCredentials();
  if (!endpoint.tls_dir.empty()) {
    ASSIGN_OR_RETURN(const TlsKeys keys, ReadTlsKeys(endpoint.tls_dir));
    credentials = grpc::SslCredentials({keys.authority, keys.key, keys.certificate});
  }
  grpc::ChannelArguments arguments;
  for (const auto& [name, value] : kSharedArguments) arguments.SetInt(name, value);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  return grpc::CreateCustomChannel(absl::StrCat("dns:///", peer.host, ":", peer.port), credentials,
                                   arguments);
}

std::string WhyUnreachable(const Endpoint& endpoint, absl::string_view grpc_message) {
  const absl::StatusOr<HostAndPort> peer = ParseEndpoint(endpoint);
  const absl::string_view cause = InPlainWords(grpc_message);
  if (cause == kNothingListens || cause == kUnknownName) return std::string(cause);
  const std::string fault = peer.ok() && !endpoint.tls_dir.empty()
                                ? DiagnoseTls(endpoint.tls_dir, peer->host, peer->port)
                                : "";
  return fault.empty() ? std::string(cause) : fault;
}

grpc::Status Watchers::Admit(const std::function<grpc::Status()>& stream) {
  const absl::Cleanup leave = [this] { --count_; };
  if (++count_ <= kMost) return stream();
  return {grpc::StatusCode::RESOURCE_EXHAUSTED,
          absl::StrCat("it already has ", kMost, " watchers, which is the limit")};
}

grpc::Status ToRpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

absl::Status FromRpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), InPlainWords(status.error_message())};
}

}  // namespace punctuate
