#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>

#include "camera_service/commands.h"
#include "camera_service/number_file.h"
#include "camera_service/snapshot.h"
#include "camera_service/tracker.h"
#include "core/new_file.h"

namespace punctuate::camera {
namespace {

using Findings = std::vector<std::string>;

constexpr double kWatchSeconds = 2;
constexpr int kMostSilentReads = 5;
constexpr double kSmallestPixels = 20;
constexpr double kWorstSideShare = 0.06;
constexpr double kSlowestFrameRate = 8;
// A problem in a smaller share of the frames is no fault.
constexpr double kLastingShare = 0.1;

struct Survey {
  int frames = 0;
  int new_frames = 0;
  double seconds = 0;
  // The frames in which each marker was seen, and in which each problem arose.
  std::map<int, int> seen;
  std::map<std::string, int> problems;
  // Of the last frame that was not a repeat.
  cv::Mat image;
  Sighting sighting;
};

absl::StatusOr<Survey> TakeSurvey(const Setup& setup, FrameSource& source,
                                  const std::stop_token& stop) {
  Tracker tracker(setup);
  Survey survey;
  double start = 0;
  for (int silent_reads = 0; survey.seconds < kWatchSeconds;) {
    const absl::StatusOr<Frame> frame = source.Read(stop);
    if (absl::IsOutOfRange(frame.status()) && survey.frames > 0) break;
    if (absl::IsUnavailable(frame.status()) && ++silent_reads < kMostSilentReads) continue;
    RETURN_IF_ERROR(frame.status());
    RETURN_IF_ERROR(setup.lens.CheckFits(frame->image.size()));
    if (survey.frames++ == 0) start = frame->seconds;
    survey.seconds = frame->seconds - start;
    Sighting sighting = tracker.Track(*frame);
    bool repeat = false;
    for (const v1::CameraProblem& problem : sighting.observation.problems()) {
      const bool harmless = problem.kind() == v1::CameraProblem::REPEATED_FRAME;
      if (!harmless) ++survey.problems[problem.message()];
      repeat |= harmless || problem.kind() == v1::CameraProblem::FROZEN;
    }
    if (repeat) continue;
    ++survey.new_frames;
    for (const Marker& marker : sighting.markers) ++survey.seen[marker.id];
    survey.image = frame->image.clone();
    survey.sighting = std::move(sighting);
  }
  return survey;
}

void JudgeFeed(const Survey& survey, Findings& findings) {
  for (const auto& [message, frames] : survey.problems) {
    if (frames < kLastingShare * survey.new_frames) continue;
    findings.push_back(absl::StrFormat("%s (%d of %d frames)", message, frames, survey.frames));
  }
  if (survey.seconds < 1) return;
  const double rate = (survey.new_frames - 1) / survey.seconds;
  std::cout << absl::StrFormat("%dx%d at %.0f frames a second\n", survey.image.cols,
                               survey.image.rows, rate);
  if (rate < kSlowestFrameRate) {
    findings.push_back(
        "too few new frames for ten ticks a second; add light, or lower width and height");
  }
}

void JudgeMarker(const Role& role, const Marker& marker, const Sighting& sighting,
                 Findings& findings) {
  const double pixels = MeanSide(marker.corners);
  std::cout << absl::StrFormat("%s: id %d, %.0f px a side\n", role.name, role.id, pixels);
  if (pixels < kSmallestPixels) {
    findings.push_back(
        absl::StrFormat("the %s's marker is too small: %.0f px a side, and it needs %.0f",
                        role.name, pixels, kSmallestPixels));
  }
  if (!sighting.placement) return;
  const double side = MeanSide(sighting.placement->Unproject(marker.corners, role.height));
  if (std::abs(side / role.side - 1) > kWorstSideShare) {
    findings.push_back(
        absl::StrFormat("the %s's marker measures %.0f mm, but %s.side is %.0f mm; check the "
                        "print's scale, the heights and the corners' spans",
                        role.name, side * 1000, role.section, role.side * 1000));
  }
}

// A body's marker must be in view, and large enough, in every corner of the arena.
void JudgeReach(const Setup& setup, const Role& role, const Survey& survey, Findings& findings) {
  const double span = setup.config.arena_side() - role.side;
  const cv::Rect2d view(0, 0, survey.image.cols, survey.image.rows);
  double smallest = INFINITY;
  bool in_view = true;
  // The walls' middles as well, which barrel distortion bows outward.
  for (const int x : {-1, 0, 1}) {
    for (const int y : {-1, 0, 1}) {
      const Quad square = Rectangle(cv::Point2d(x, y) * span / 2, role.side, role.side);
      const Quad pixels = survey.sighting.placement->Project(square, role.height);
      smallest = std::min(smallest, MeanSide(pixels));
      in_view &=
          std::ranges::all_of(pixels, [&](cv::Point2d pixel) { return view.contains(pixel); });
    }
  }
  if (!in_view) {
    findings.push_back(
        absl::StrCat("the ", role.name, " can leave the image; aim or raise the camera"));
  } else if (smallest < kSmallestPixels) {
    findings.push_back(
        absl::StrFormat("the %s's marker is too small at the arena's rim: %.0f px a side, and it "
                        "needs %.0f; print it larger, or raise the resolution",
                        role.name, smallest, kSmallestPixels));
  }
}

void JudgeMarkers(const Setup& setup, Survey& survey, Findings& findings) {
  const Sighting& sighting = survey.sighting;
  for (const Role& role : RolesOf(setup.config)) {
    if (!role.present) continue;
    const bool corner = role.section == "corners";
    for (const Marker& marker : sighting.markers) {
      if (marker.id == role.id) JudgeMarker(role, marker, sighting, findings);
    }
    if (!sighting.placement) continue;
    if (!corner) {
      JudgeReach(setup, role, survey, findings);
    } else if (survey.seen[role.id] < (1 - kLastingShare) * survey.new_frames) {
      findings.push_back(
          absl::StrCat("the ", role.name, "'s marker (id ", role.id, ") is missing at times"));
    }
  }
}

// The record is the corner markers' centres in pixels, which no edit of the camera file outdates.
absl::Status RecordPlace(const std::string& path, const std::vector<Marker>& corners) {
  std::vector<double> pixels;
  for (const Marker& corner : corners) {
    pixels.insert(pixels.end(), {Centre(corner.corners).x, Centre(corner.corners).y});
  }
  std::error_code absent;
  std::filesystem::remove(path, absent);
  RETURN_IF_ERROR(
      WriteNewFile(path, absl::StrCat("# Written by `punctuate-camera check`.\nformat_version: ",
                                      NumberFile::kFormatVersion, "\ncorner_pixels: [",
                                      absl::StrJoin(pixels, ", "), "]\n")));
  std::cout << "Recorded the camera's place in " << path << '\n';
  return absl::OkStatus();
}

// Empty if there is no record.
absl::StatusOr<std::vector<double>> ReadPlace(const std::string& path) {
  if (std::error_code error; !std::filesystem::exists(path, error)) return std::vector<double>();
  ASSIGN_OR_RETURN(const NumberFile file, NumberFile::Read(path));
  ASSIGN_OR_RETURN(std::vector<double> pixels, file.Numbers("corner_pixels"));
  if (pixels.size() != 8) return BadInput("is not a record of the camera's place; remove it");
  return pixels;
}

absl::Status JudgePlace(const v1::CameraConfig& config, const Sighting& sighting, bool accept,
                        Findings& findings) {
  const auto recorded = ReadPlace(config.placement());
  RETURN_IF_ERROR(WithContext(config.placement(), recorded.status()));
  std::vector<Marker> corners;
  std::vector<int> moved;
  for (size_t i = 0; i < 4; ++i) {
    const Marker* corner = OnlyMarker(sighting.markers, config.corners().first_id() + i);
    if (corner == nullptr) continue;
    corners.push_back(*corner);
    if (recorded->empty() || accept) continue;
    const cv::Point2d before((*recorded)[2 * i], (*recorded)[2 * i + 1]);
    if (cv::norm(Centre(corner->corners) - before) > MovedPixels(*corner, config.corners())) {
      moved.push_back(corner->id);
    }
  }
  if (!moved.empty()) {
    const bool alone = moved.size() == 1 && corners.size() > 2;
    findings.push_back(absl::StrCat(alone ? absl::StrCat("corner marker ", moved[0]) : "the camera",
                                    " has moved since its place was recorded; if that is as it "
                                    "should be, run `check --accept`"));
  }
  const bool record = (accept || recorded->empty()) && findings.empty() && corners.size() == 4;
  return record ? RecordPlace(config.placement(), corners) : absl::OkStatus();
}

}  // namespace

absl::Status Check(const Setup& setup, FrameSource& source, const CheckOptions& options,
                   const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Survey survey, TakeSurvey(setup, source, stop));
  const Sighting& sighting = survey.sighting;
  Findings findings;
  JudgeFeed(survey, findings);
  JudgeMarkers(setup, survey, findings);
  if (sighting.placement) {
    const cv::Vec3d eye = sighting.placement->Position();
    std::cout << absl::StrFormat("camera at (%.2f, %.2f) m, %.2f m above the floor\n", eye[0],
                                 eye[1], eye[2]);
  }
  if (sighting.observation.has_robot())
    std::cout << PoseText("robot", sighting.observation.robot()) << '\n';
  if (sighting.observation.has_box())
    std::cout << PoseText("box", sighting.observation.box()) << '\n';
  RETURN_IF_ERROR(JudgePlace(setup.config, sighting, options.accept, findings));
  for (const std::string& finding : findings) std::cout << "PROBLEM: " << finding << '\n';
  if (!options.snapshot.empty()) {
    RETURN_IF_ERROR(
        WriteNewFile(options.snapshot, AnnotatedJpeg(survey.image, sighting, setup.config)));
  }
  if (!findings.empty()) {
    return absl::FailedPreconditionError(absl::StrCat("the camera is not ready: ", findings[0]));
  }
  std::cout << "The camera is ready.\n";
  return absl::OkStatus();
}

}  // namespace punctuate::camera
