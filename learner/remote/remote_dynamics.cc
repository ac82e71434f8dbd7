#include "learner/remote/remote_dynamics.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>
#include <future>
#include <mutex>

#include "core/wait.h"
#include "learner/remote/batch_pieces.h"
#include "learner/remote/contract.h"
#include "punctuate/v1/dynamics.grpc.pb.h"

namespace punctuate {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays travel as they lie in memory");

// Importing a simulator can take this long.
constexpr int kStartSeconds = 10;

template <typename Array>
void Pack(const Array& values, std::string& bytes) {
  bytes.assign(reinterpret_cast<const char*>(values.data()), values.size() * sizeof *values.data());
}

// With a `columns` of -1, any width will do.
absl::Status Unpack(const char* name, const std::string& bytes, size_t rows, Eigen::Index columns,
                    Rows& values) {
  if (columns < 0) columns = static_cast<Eigen::Index>(bytes.size() / sizeof(double) / rows);
  if (bytes.size() != rows * columns * sizeof(double)) {
    return BadInput("its reply has ", bytes.size(), " bytes of ", name, ", and not ", rows,
                    " rows of ", columns, " doubles");
  }
  values.resize(static_cast<Eigen::Index>(rows), columns);
  std::ranges::copy(bytes, reinterpret_cast<char*>(values.data()));
  return absl::OkStatus();
}

// One Step stream. It is of no more use after a failure.
class StepStream {
 public:
  explicit StepStream(const std::shared_ptr<grpc::Channel>& channel)
      : stub_(v1::Dynamics::NewStub(channel)), stream_(stub_->Step(&context_)) {}
  ~StepStream() {
    context_.TryCancel();
    if (stream_) stream_->Finish();
  }

  absl::StatusOr<StepResult> Step(const v1::DynamicsDescription& model, int measured,
                                  const StepBatch& batch, const std::stop_token& stop) {
    WriteRequest(batch);
    const std::stop_callback cancel(stop, [this] { context_.TryCancel(); });
    if (!stream_->Write(request_) || !stream_->Read(&reply_)) {
      const absl::Status ending = FromRpc(std::exchange(stream_, nullptr)->Finish());
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      if (ending.ok()) return BadInput("it ended the stream without a reply");
      return absl::Status(ending.code(), Quoted(ending.message()));
    }
    const size_t rows = batch.sets.size();
    StepResult result;
    RETURN_IF_ERROR(Unpack("states", reply_.states(), rows, model.state_size(), result.states));
    if (batch.want_measured) {
      RETURN_IF_ERROR(Unpack("measured", reply_.measured(), rows * (batch.ticks + 1), measured,
                             result.measured));
    }
    if (batch.want_control) {
      RETURN_IF_ERROR(Unpack("inputs", reply_.inputs(), rows, -1, result.inputs));
      const size_t steps = rows * std::max(batch.ticks, 1);
      RETURN_IF_ERROR(Unpack("rewards", reply_.rewards(), steps, 1, result.rewards));
      RETURN_IF_ERROR(Unpack("done", reply_.done(), steps, 1, result.done));
      if (batch.ticks > 1) {
        RETURN_IF_ERROR(Unpack("path", reply_.path(), steps, model.state_size(), result.path));
      }
    }
    return result;
  }

 private:
  void WriteRequest(const StepBatch& batch) {
    std::string& sets = *request_.mutable_parameter_sets();
    Pack(batch.parameter_sets, sets);
    if (std::exchange(sent_sets_, sets) == sets) sets.clear();
    Pack(batch.sets, *request_.mutable_sets());
    Pack(batch.states, *request_.mutable_states());
    request_.mutable_seeds()->Assign(batch.seeds.begin(), batch.seeds.end());
    request_.set_ticks(batch.ticks);
    Pack(batch.commands, *request_.mutable_commands());
    Pack(batch.sequences, *request_.mutable_sequences());
    Pack(batch.offsets, *request_.mutable_offsets());
    request_.set_want_measured(batch.want_measured);
    request_.set_want_control(batch.want_control);
  }

  const std::unique_ptr<v1::Dynamics::Stub> stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::StepRequest, v1::StepReply>> stream_;
  // Kept for their buffers.
  v1::StepRequest request_;
  v1::StepReply reply_;
  std::string sent_sets_;
};

class RemoteDynamics : public Dynamics {
 public:
  explicit RemoteDynamics(v1::DynamicsDescription model)
      : model_(std::move(model)), measured_(static_cast<int>(MeasuredChannels(model_).size())) {}

  void Add(const Endpoint& endpoint, const std::shared_ptr<grpc::Channel>& channel) {
    servers_.push_back({endpoint, channel});
  }

  const v1::DynamicsDescription& Describe() const override { return model_; }

  absl::StatusOr<StepResult> Step(const StepBatch& batch, const std::stop_token& stop) override {
    if (stop.stop_requested()) return absl::CancelledError("stopped");
    const int most = MostPieces(batch);
    if (most < 2) return StepOnOneServer(batch, stop);
    // The caller's thread waits for each reply, so whole batches would keep no more servers busy
    // than the learner has threads.
    const std::vector<StepBatch> pieces = CutBatch(batch, most);
    std::vector<std::future<absl::StatusOr<StepResult>>> replies;
    replies.reserve(pieces.size());
    for (const StepBatch& piece : pieces) {
      replies.push_back(
          std::async(std::launch::async, [&] { return StepOnOneServer(piece, stop); }));
    }
    std::vector<StepResult> results(pieces.size());
    for (size_t i = 0; i < pieces.size(); ++i) {
      ASSIGN_OR_RETURN(results[i], replies[i].get());
    }
    return JoinResults(results);
  }

 private:
  // Each holds one of a server's threads.
  static constexpr int kMostCalls = 16;
  // A piece with less work than this would gain little beside the cost of its call.
  static constexpr double kLeastPieceSeconds = 1e-3;

  struct Server {
    Endpoint endpoint;
    std::shared_ptr<grpc::Channel> channel;
    std::vector<std::unique_ptr<StepStream>> idle;
    int calls = 0;
    bool lost = false;
  };

  int MostPieces(const StepBatch& batch) {
    const std::lock_guard lock(mutex_);
    const auto live = static_cast<double>(std::ranges::count(servers_, false, &Server::lost));
    const double row_ticks = static_cast<double>(batch.sets.size()) * batch.ticks;
    if (row_ticks == 0) return 1;
    if (model_.compute_seconds() == 0) return static_cast<int>(live);
    return static_cast<int>(
        std::min(live, row_ticks * model_.compute_seconds() / kLeastPieceSeconds));
  }

  absl::StatusOr<StepResult> StepOnOneServer(const StepBatch& batch, const std::stop_token& stop) {
    bool waited = false;
    for (std::unique_lock lock(mutex_);;) {
      const auto load = [](const Server& each) { return std::pair(each.lost, each.calls); };
      Server& server = *std::ranges::min_element(servers_, {}, load);
      if (server.lost) {
        if (std::exchange(waited, true)) return Lost(server);
        RETURN_IF_ERROR(AwaitReturn(server, stop, lock));
      }
      if (server.calls == kMostCalls) {
        call_ended_.wait(lock);
        continue;
      }
      absl::StatusOr<StepResult> result = Call(server, batch, stop, lock);
      if (result.ok() || stop.stop_requested()) return result;
      if (!absl::IsUnavailable(result.status()) && !absl::IsCancelled(result.status())) {
        return WithContext(absl::StrCat("the model at ", server.endpoint.address), result.status());
      }
      if (!std::exchange(server.lost, true) && std::ranges::count(servers_, false, &Server::lost)) {
        spdlog::warn("The model at {} was lost, and its work goes to the others",
                     server.endpoint.address);
      }
    }
  }

  static absl::Status Lost(const Server& server) {
    return absl::UnavailableError(
        absl::StrCat("the model at ", server.endpoint.address, " was lost"));
  }

  // With no other left, a server gets a few seconds to be started again.
  absl::Status AwaitReturn(Server& server, const std::stop_token& stop,
                           std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    const absl::StatusOr<v1::DynamicsDescription> model = DescribeDynamics(server.endpoint, stop);
    absl::StatusOr<std::shared_ptr<grpc::Channel>> channel = OpenChannel(server.endpoint);
    lock.lock();
    if (stop.stop_requested()) return absl::CancelledError("stopped");
    if (!model.ok() || !channel.ok() || model->SerializeAsString() != model_.SerializeAsString()) {
      return Lost(server);
    }
    // The old channel may still be waiting to try again.
    if (std::exchange(server.lost, false)) {
      server.idle.clear();
      server.channel = *std::move(channel);
    }
    return absl::OkStatus();
  }

  // Gives up the lock while the server works.
  absl::StatusOr<StepResult> Call(Server& server, const StepBatch& batch,
                                  const std::stop_token& stop, std::unique_lock<std::mutex>& lock) {
    std::unique_ptr<StepStream> stream;
    if (!server.idle.empty()) {
      stream = std::move(server.idle.back());
      server.idle.pop_back();
    }
    ++server.calls;
    const std::shared_ptr<grpc::Channel> channel = server.channel;
    lock.unlock();
    if (!stream) stream = std::make_unique<StepStream>(channel);
    absl::StatusOr<StepResult> result = stream->Step(model_, measured_, batch, stop);
    lock.lock();
    --server.calls;
    call_ended_.notify_all();
    if (result.ok() && !stop.stop_requested()) server.idle.push_back(std::move(stream));
    return result;
  }

  const v1::DynamicsDescription model_;
  const int measured_;
  std::mutex mutex_;
  std::condition_variable call_ended_;
  std::vector<Server> servers_;
};

}  // namespace

std::vector<Endpoint> ModelEndpoints(const std::string& addresses, const std::string& tls_dir) {
  std::vector<Endpoint> endpoints;
  for (const absl::string_view address : absl::StrSplit(addresses, ',')) {
    endpoints.push_back({std::string(absl::StripAsciiWhitespace(address)), tls_dir});
  }
  return endpoints;
}

absl::StatusOr<v1::DynamicsDescription> DescribeDynamics(const Endpoint& endpoint,
                                                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const auto channel, OpenChannel(endpoint));
  const auto stub = v1::Dynamics::NewStub(channel);
  for (const Stopwatch waited;;) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(kStartSeconds));
    const std::stop_callback cancel(stop, [&] { context.TryCancel(); });
    v1::DynamicsDescription model;
    absl::Status answer = FromRpc(stub->Describe(&context, {}, &model));
    if (answer.ok()) return model;
    if (!absl::IsUnavailable(answer) && !absl::IsDeadlineExceeded(answer)) return answer;
    if (!Sleep(0.05, stop)) return absl::CancelledError("stopped");
    if (waited.Seconds() < kStartSeconds) continue;
    return absl::UnavailableError(absl::StrCat("no model answers at ", endpoint.address, ": ",
                                               WhyUnreachable(endpoint, answer.message())));
  }
}

absl::StatusOr<std::unique_ptr<Dynamics>> ConnectToDynamics(std::span<const Endpoint> endpoints,
                                                            const std::stop_token& stop) {
  std::unique_ptr<RemoteDynamics> dynamics;
  for (const Endpoint& endpoint : endpoints) {
    const absl::StatusOr<v1::DynamicsDescription> model = DescribeDynamics(endpoint, stop);
    if (absl::IsUnimplemented(model.status())) {
      return BadInput("the server at ", endpoint.address, " does not serve a model as Dynamics");
    }
    RETURN_IF_ERROR(model.status());
    RETURN_IF_ERROR(WithContext("the model at " + endpoint.address, CheckDescription(*model)));
    if (!dynamics) dynamics = std::make_unique<RemoteDynamics>(*model);
    if (model->SerializeAsString() != dynamics->Describe().SerializeAsString()) {
      return BadInput("the models at ", endpoints[0].address, " and ", endpoint.address, " differ");
    }
    ASSIGN_OR_RETURN(const auto channel, OpenChannel(endpoint));
    dynamics->Add(endpoint, channel);
  }
  return dynamics;
}

}  // namespace punctuate
