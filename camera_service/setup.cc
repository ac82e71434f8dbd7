#include "camera_service/setup.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/config.h"

namespace punctuate::camera {
namespace {

absl::Status CheckMarkers(const v1::CameraConfig& config) {
  const auto dictionary = Dictionary::Named(config.dictionary());
  if (!dictionary.ok()) {
    return BadOption("dictionary", config.dictionary(), dictionary.status().message());
  }
  std::map<int, std::string> users;
  for (const Role& role : RolesOf(config)) {
    const bool corner = role.section == "corners";
    const std::string key = corner ? "corners.first_id" : role.section + ".id";
    const int value = corner ? config.corners().first_id() : role.id;
    if (role.id >= dictionary->size()) {
      return BadOption(key, value, "the ", role.name, " would have id ", role.id, ", but ",
                       config.dictionary(), " ends at ", dictionary->size() - 1);
    }
    if (!users.emplace(role.id, role.name).second) {
      return BadOption(key, value, "the ", role.name, " and the ", users[role.id],
                       " would share id ", role.id);
    }
  }
  return Board::Make(config.board()).status();
}

}  // namespace

absl::StatusOr<v1::CameraConfig> ReadCameraConfig(const std::string& path,
                                                  const std::vector<std::string>& assignments) {
  v1::CameraConfig config;
  ConfigReader reader(&config);
  if (!path.empty()) RETURN_IF_ERROR(reader.ReadFile(path));
  // Paths on the command line stay relative to the working directory.
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  config.set_calibration(folder / config.calibration());
  config.set_placement(folder / config.placement());
  if (!config.colony().empty()) config.set_colony(folder / config.colony());
  if (KindOfSource(config.source()) == SourceKind::kFile)
    config.set_source(folder / config.source());
  for (const std::string& assignment : assignments) RETURN_IF_ERROR(reader.Assign(assignment));
  RETURN_IF_ERROR(reader.Locate(CheckMarkers(config)));
  return config;
}

absl::StatusOr<Setup> LoadSetup(const v1::CameraConfig& config) {
  if (std::error_code error; !std::filesystem::exists(config.calibration(), error)) {
    return BadInput("there is no lens calibration at ", config.calibration(),
                    "; make one with `punctuate-camera calibrate`");
  }
  Setup setup{.config = config};
  ASSIGN_OR_RETURN(setup.lens, ReadLens(config.calibration()));
  ASSIGN_OR_RETURN(setup.dictionary, Dictionary::Named(config.dictionary()));
  return setup;
}

SourceKind KindOfSource(const std::string& source) {
  if (absl::StrContains(source, "://")) return SourceKind::kStream;
  const bool number = !source.empty() && std::ranges::all_of(source, absl::ascii_isdigit);
  const bool device = absl::StartsWith(source, "/dev/") && !absl::StartsWith(source, "/dev/shm/");
  return number || device ? SourceKind::kWebcam : SourceKind::kFile;
}

std::vector<Role> RolesOf(const v1::CameraConfig& config) {
  std::vector<Role> roles = {
      {"robot", "robot", config.robot().id(), config.robot().side(), config.robot().height()},
      {"box", "box", config.box().id(), config.box().side(), config.box().height(),
       config.box().present()}};
  const v1::CornerMarkers& corners = config.corners();
  int id = corners.first_id();
  for (const char* place : {"top left", "top right", "bottom right", "bottom left"}) {
    roles.push_back(
        {absl::StrCat(place, " corner"), "corners", id++, corners.side(), corners.height()});
  }
  return roles;
}

}  // namespace punctuate::camera
