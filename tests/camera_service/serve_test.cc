#include <absl/strings/str_format.h>
#include <httplib.h>
#include <opencv2/imgcodecs.hpp>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "camera_service/capture.h"
#include "camera_service/tracker.h"
#include "core/rpc.h"
#include "core/wait.h"
#include "punctuate/v1/camera.grpc.pb.h"
#include "tests/camera_service/rig.h"

namespace punctuate::camera {
namespace {

// `punctuate-camera serve`, and a client that watches it.
class Served {
 public:
  Served(const RenderedRig& rig, const std::string& source)
      : process(Command{"env", "no_proxy=*"} +
                    CameraCommand({"serve", "camera.yaml", "--source", source, "--listen", "0"}),
                rig.folder.Path()),
        address(process.AwaitLog("listening on (\\S+)")),
        stub(v1::Camera::NewStub(Must(OpenChannel({address})))),
        watch_(stub->Watch(&context_, {})) {}

  // False once the stream has ended.
  bool Next() { return watch_->Read(&seen); }
  void AwaitRobotAt(double x) {
    while (!seen.has_robot() || std::abs(seen.robot().x() - x) > 0.005) ASSERT_TRUE(Next());
  }

  Process process;
  const std::string address;
  const std::unique_ptr<v1::Camera::Stub> stub;
  v1::Observation seen;

 private:
  grpc::ClientContext context_;
  const std::unique_ptr<grpc::ClientReader<v1::Observation>> watch_;
};

// A network camera on loopback, which sends motion JPEG.
class NetworkCamera {
 public:
  explicit NetworkCamera(render::Renderer* renderer) : renderer_(renderer) {
    server_.Get("/video", [this](const httplib::Request& request, httplib::Response& response) {
      // FFmpeg asks for a range, which newer httplib refuses for a stream and cameras ignore.
      const_cast<httplib::Request&>(request).ranges.clear();
      response.set_content_provider("multipart/x-mixed-replace;boundary=frame",
                                    [this](size_t, httplib::DataSink& sink) { return Send(sink); });
    });
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
  }
  ~NetworkCamera() { server_.stop(); }

  std::string Url() const { return absl::StrCat("http://lab:secret@127.0.0.1:", port_, "/video"); }

  std::atomic<double> robot_x = -0.8;
  std::atomic<bool> working = true;
  std::atomic<int> sent = 0;

 private:
  bool Send(httplib::DataSink& sink) {
    Sleep(0.03, {});
    std::vector<uint8_t> jpeg;
    {
      const std::lock_guard lock(mutex_);
      cv::imencode(".jpg", renderer_->Render({robot_x, 0.5}, kBoxPose), jpeg,
                   {cv::IMWRITE_JPEG_QUALITY, 70});
    }
    const std::string part =
        absl::StrFormat("--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n",
                        jpeg.size(), std::string(jpeg.begin(), jpeg.end()));
    ++sent;
    return working && sink.write(part.data(), part.size());
  }

  std::mutex mutex_;
  render::Renderer* const renderer_;
  httplib::Server server_;
  int port_ = 0;
  std::jthread thread_;
};

TEST(ServeTest, PlaysAVideoFileWithItsOwnTiming) {
  RenderedRig rig;
  rig.Record("drive.avi", 30, [&](int i) {
    return rig.renderer.Render({0.02 * i, 0.8}, kBoxPose);
  });
  Served served(rig, "drive.avi");
  ASSERT_TRUE(served.Next());
  const v1::Observation first = served.seen;
  while (served.Next()) {
    const v1::Observation& seen = served.seen;
    EXPECT_NEAR(seen.robot().x(), 0.02 * (seen.frame() - 1), 0.005);
    EXPECT_NEAR(seen.capture_seconds() - first.capture_seconds(),
                0.1 * (seen.frame() - first.frame()), 1e-3);
  }
  EXPECT_EQ(served.seen.frame(), 30);
  EXPECT_EQ(served.process.Wait(), 0);
}

TEST(ServeTest, FollowsAStreamThroughAnOutage) {
  RenderedRig rig;
  NetworkCamera camera(&rig.renderer);
  Served served(rig, camera.Url());
  served.AwaitRobotAt(-0.8);

  grpc::ClientContext context;
  v1::CameraDescription description;
  ASSERT_OK(FromRpc(served.stub->Describe(&context, {}, &description)));
  EXPECT_EQ(description.arena_side(), 2.4384);
  EXPECT_EQ(description.height(), 720);
  EXPECT_EQ(rig.Run({"snapshot", served.address}).status, 0);
  EXPECT_EQ(cv::imread(rig.folder.Path("snapshot.jpg")).rows, 720);
  const Finished second =
      rig.Run({"serve", "camera.yaml", "--source", "none", "--listen", served.address});
  EXPECT_EQ(second.status, 1);
  EXPECT_THAT(second.err, testing::HasSubstr("the port is in use"));

  camera.working = false;
  while (served.seen.problems().empty()) ASSERT_TRUE(served.Next());
  EXPECT_EQ(served.seen.problems(0).kind(), v1::CameraProblem::NO_FRAMES);
  EXPECT_THAT(served.seen.problems(0).message(), testing::HasSubstr("from http://127.0.0.1:"));
  camera.robot_x = -0.5;
  camera.working = true;
  served.AwaitRobotAt(-0.5);
  served.process.Signal(SIGTERM);
  EXPECT_EQ(served.process.Wait(), 0);
  EXPECT_THAT(served.process.err(), testing::Not(testing::HasSubstr("secret")));
}

TEST(ServeTest, ASlowReaderOfAStreamGetsNoBacklog) {
  setenv("no_proxy", "*", 1);
  render::Renderer renderer;
  NetworkCamera camera(&renderer);
  v1::CameraConfig config;
  config.set_source(camera.Url());
  const auto clock = Must(OpenClock());
  const auto source = Must(OpenSource(config, Playback::kRealTime, clock.get()));
  const int before = camera.sent;
  ASSERT_TRUE(Eventually([&] { return camera.sent > before + 30; }));
  camera.robot_x = -0.5;
  int old_frames = 0;
  // Thirty frames would be waiting in a queue. The pauses leave time to decode them.
  for (double x = -0.8; x < -0.6; ++old_frames) {
    const int sent = camera.sent;
    ASSERT_TRUE(Eventually([&] { return camera.sent > sent + 2; }));
    const absl::StatusOr<Frame> frame = source->Read({});
    if (frame.ok()) x = Tracker(renderer.setup()).Track(*frame).observation.robot().x();
  }
  EXPECT_LT(old_frames, 15);
}

TEST(ServeTest, NamesWhatKeepsItFromStarting) {
  const RenderedRig rig;
  const auto expect_refusal = [&](const Command& flags, const std::string& cause) {
    const Finished run = rig.Run(Command{"serve", "camera.yaml", "--listen", "0"} + flags);
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, testing::HasSubstr(cause));
  };
  cv::imwrite(rig.folder.Path("small.png"), cv::Mat::zeros(480, 640, CV_8U));
  expect_refusal({"--source", "small.png"}, "1280x720, but the camera gives 640x480");
  expect_refusal({"--source", "999"}, "cannot read /dev/video999");
  expect_refusal({"--source", "lens.yaml"}, "is not a video");
  expect_refusal({"--calibration", "none.yaml"}, "punctuate-camera calibrate");
}

}  // namespace
}  // namespace punctuate::camera
