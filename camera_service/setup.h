#pragma once

#include <string>
#include <vector>

#include "camera_service/aruco.h"
#include "camera_service/lens.h"
#include "core/status.h"
#include "punctuate/v1/camera_config.pb.h"

namespace punctuate::camera {

// A valid camera file, with what it names.
struct Setup {
  v1::CameraConfig config;
  Lens lens;
  Dictionary dictionary;
};

// Reads a camera file, or takes the defaults if `path` is empty, and applies KEY=VALUE assignments.
// Paths in the result are ready to open.
absl::StatusOr<v1::CameraConfig> ReadCameraConfig(const std::string& path,
                                                  const std::vector<std::string>& assignments = {});

absl::StatusOr<Setup> LoadSetup(const v1::CameraConfig& config);

enum class SourceKind { kWebcam, kStream, kFile };
SourceKind KindOfSource(const std::string& source);

// One of the six markers.
struct Role {
  // As in "robot" or "top left corner".
  std::string name;
  // Its section of the camera file.
  std::string section;
  int id = 0;
  double side = 0;
  double height = 0;
  // False for the box of a task that has none.
  bool present = true;
};

// The robot, the box, and then the corners clockwise from the top left.
std::vector<Role> RolesOf(const v1::CameraConfig& config);
constexpr int kRobotRole = 0;
constexpr int kBoxRole = 1;
constexpr int kFirstCornerRole = 2;

}  // namespace punctuate::camera
