#include "tests/camera_service/rig.h"

namespace punctuate::camera {
namespace {

TEST(RendererTest, RepaintingWhatMovedGivesTheSameImageAsPaintingAfresh) {
  const render::Options options = {.width = 640, .height = 360, .noise = 0};
  render::Renderer reused(options);
  Random random(1);
  render::Pose robot = kRobotPose;
  render::Pose box = kBoxPose;
  for (int i = 0; i < 60; ++i) {
    (random.Chance(0.7) ? robot : box) =
        render::Pose{random.Uniform(-1, 1), random.Uniform(-1, 1), random.Uniform(-3, 3)};
    const render::Faults faults = {.box_hidden = random.Chance(0.2),
                                   .corners_hidden = random.Below(2)};
    const cv::Mat fresh = render::Renderer(options).Render(robot, box, faults);
    // A body's outline can differ by a blurred pixel where a region clips it.
    EXPECT_LE(cv::norm(reused.Render(robot, box, faults), fresh, cv::NORM_INF), 30) << i;
  }
}

}  // namespace
}  // namespace punctuate::camera
