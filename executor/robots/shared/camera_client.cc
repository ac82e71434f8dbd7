#include "executor/robots/shared/camera_client.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

namespace punctuate {
namespace {

// In real time. The board halts by itself long before.
constexpr std::chrono::seconds kCameraDeadline(3);
// The most by which NTP lets a clock run fast or slow, for each of the two machines.
constexpr double kClockDrift = 2 * 500e-6;
// For a frame that is slower than the quickest.
constexpr double kDelayMargin = 0.4;
// Polls that are further apart say little of when a frame arrived between them.
constexpr double kClosePolls = 0.25;

// Ends at a deadline or a stop.
struct Call {
  explicit Call(const std::stop_token& stop) : cancel(stop, [this] { context.TryCancel(); }) {
    context.set_deadline(std::chrono::system_clock::now() + kCameraDeadline);
  }
  grpc::ClientContext context;
  std::stop_callback<std::function<void()>> cancel;
};

std::optional<FloorPose> PoseFrom(bool present, const v1::BodyPose& pose) {
  if (!present || !std::isfinite(pose.x() + pose.y() + pose.heading())) return {};
  return FloorPose{static_cast<float>(pose.x()), static_cast<float>(pose.y()),
                   static_cast<float>(pose.heading())};
}

bool ConcernsOneMarker(const v1::CameraProblem& problem) {
  return problem.kind() == v1::CameraProblem::MARKER_MISSING ||
         problem.kind() == v1::CameraProblem::DUPLICATE_MARKER ||
         problem.kind() == v1::CameraProblem::IMPOSSIBLE_JUMP;
}

}  // namespace

absl::StatusOr<std::unique_ptr<CameraClient>> CameraClient::Make(const Endpoint& endpoint,
                                                                 const std::string& key,
                                                                 const Clock* clock) {
  const auto channel = OpenChannel(endpoint);
  RETURN_IF_ERROR(WithContext(key, channel.status()));
  std::unique_ptr<CameraClient> client(new CameraClient);
  client->endpoint_ = endpoint;
  client->clock_ = clock;
  client->stub_ = v1::Camera::NewStub(*channel);
  return client;
}

absl::StatusOr<double> CameraClient::ArenaSide(const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(const v1::CameraDescription description, Describe(stop));
  return description.arena_side();
}

absl::StatusOr<double> CameraClient::DeclaredLatency(const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(const v1::CameraDescription description, Describe(stop));
  return description.latency();
}

double CameraClient::LongestDelay() const { return Delay() + kDelayMargin; }

absl::StatusOr<v1::CameraDescription> CameraClient::Describe(const std::stop_token& stop) const {
  Call call(stop);
  // The camera may be starting too.
  call.context.set_wait_for_ready(true);
  v1::CameraDescription description;
  const grpc::Status status = stub_->Describe(&call.context, {}, &description);
  // The wheels are still, so there is time to look for the cause.
  if (!status.ok() && !stop.stop_requested()) {
    return absl::UnavailableError(absl::StrCat("cannot reach the camera at ", endpoint_.address,
                                               ": ",
                                               WhyUnreachable(endpoint_, status.error_message())));
  }
  RETURN_IF_ERROR(Explain(status, stop));
  return description;
}

absl::StatusOr<std::vector<Frame>> CameraClient::NewFrames(const std::stop_token& stop) {
  Call call(stop);
  v1::PollRequest request;
  request.set_after_frame(last_frame_);
  v1::PollReply reply;
  const double sent = clock_->Now();
  RETURN_IF_ERROR(Explain(stub_->Poll(&call.context, request, &reply), stop));
  lead_.Note(sent, reply.clock().seconds(), clock_->Now());
  last_frame_ = reply.clock().newest_frame();

  std::vector<Frame> frames;
  for (const v1::Observation& seen : reply.observations()) {
    const auto append = [](std::string* out, const auto& problem) { *out += problem.message(); };
    frames.push_back({.time = seen.capture_seconds() - lead_.seconds() - extra_latency_,
                      .robot = PoseFrom(seen.has_robot(), seen.robot()),
                      .box = PoseFrom(seen.has_box(), seen.box()),
                      .problem = absl::StrJoin(seen.problems(), "; ", append),
                      .camera_works = std::ranges::all_of(seen.problems(), ConcernsOneMarker)});
  }
  // A new frame had not arrived by the poll before, so it took at least until then.
  if (!frames.empty() && frames.back().camera_works && sent - last_poll_ < kClosePolls) {
    const double delay = std::max(last_poll_ - frames.back().time - extra_latency_, 0.0);
    delay_ = std::exchange(delay_is_stale_, false) ? delay : std::min(delay_, delay);
  }
  last_poll_ = sent;
  return frames;
}

absl::Status CameraClient::Explain(const grpc::Status& status, const std::stop_token& stop) const {
  if (status.ok()) return absl::OkStatus();
  if (stop.stop_requested()) return absl::CancelledError("stopped");
  return absl::UnavailableError(absl::StrCat(
      "cannot reach the camera at ", endpoint_.address, " (", FromRpc(status).message(),
      "); check that `punctuate-camera serve` runs there, and that both or neither have --tls"));
}

void ClockLead::Note(double sent, double their_time, double received) {
  const double drift = kClockDrift * (received - noted_);
  noted_ = received;
  least_ = std::max(least_ - drift, their_time - received);
  most_ = std::min(most_ + drift, their_time - sent);
  if (least_ <= most_) return;
  // The other clock has been started again.
  least_ = their_time - received;
  most_ = their_time - sent;
}

}  // namespace punctuate
