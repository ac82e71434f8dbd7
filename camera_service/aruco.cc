#include "camera_service/aruco.h"

#include <absl/strings/str_join.h>
#include <opencv2/calib3d.hpp>

#include <algorithm>

#include "camera_service/aruco_versions.h"
#include "core/config.h"

namespace punctuate::camera {
namespace {

// In the order of cv::aruco::PREDEFINED_DICTIONARY_NAME.
constexpr const char* kDictionaryNames[] = {
    "4X4_50",        "4X4_100",        "4X4_250",       "4X4_1000",      "5X5_50",
    "5X5_100",       "5X5_250",        "5X5_1000",      "6X6_50",        "6X6_100",
    "6X6_250",       "6X6_1000",       "7X7_50",        "7X7_100",       "7X7_250",
    "7X7_1000",      "ARUCO_ORIGINAL", "APRILTAG_16h5", "APRILTAG_25h9", "APRILTAG_36h10",
    "APRILTAG_36h11"};
static_assert(std::size(kDictionaryNames) == cv::aruco::DICT_APRILTAG_36h11 + 1);

constexpr double kShortestPerimeterPixels = 36;

cv::aruco::DetectorParameters ParametersFor(cv::Size image, Effort effort) {
  cv::aruco::DetectorParameters parameters;
  parameters.minMarkerPerimeterRate =
      kShortestPerimeterPixels / std::max(image.width, image.height);
  // Before 4.7, the outline of a narrow white margin would displace the marker inside it.
  if (aruco::kBefore47) parameters.minMarkerDistanceRate = 0.01;
  if (effort == Effort::kQuick) {
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = 11;
  }
  return parameters;
}

// Nested outlines can decode as the same marker. The outermost is its edge.
std::vector<Marker> WithoutNested(std::vector<Marker> markers) {
  std::ranges::sort(markers, {}, [](const Marker& marker) {
    return std::pair(marker.id, -MeanSide(marker.corners));
  });
  std::vector<Marker> outermost;
  for (const Marker& marker : markers) {
    const auto encloses = [&](const Marker& outer) { return SameMarker(outer, marker); };
    if (std::ranges::none_of(outermost, encloses)) outermost.push_back(marker);
  }
  return outermost;
}

}  // namespace

absl::StatusOr<Dictionary> Dictionary::Named(const std::string& name) {
  for (int i = 0; i < std::ssize(kDictionaryNames); ++i) {
    if (SameName(name, kDictionaryNames[i]) ||
        SameName(name, absl::StrCat("DICT_", kDictionaryNames[i]))) {
      Dictionary dictionary;
      dictionary.codes_ = aruco::PredefinedDictionary(i);
      return dictionary;
    }
  }
  return BadInput("must be one of DICT_", absl::StrJoin(kDictionaryNames, ", DICT_"));
}

int Dictionary::size() const { return codes_->bytesList.rows; }

cv::Mat Dictionary::Cells(int id) const {
  return aruco::DrawMarker(*codes_, id, codes_->markerSize + 2);
}

std::vector<Marker> Dictionary::Detect(const cv::Mat& image, Effort effort) const {
  std::vector<std::vector<cv::Point2f>> corners;
  std::vector<int> ids;
  aruco::DetectMarkers(image, codes_, ParametersFor(image.size(), effort), corners, ids);
  std::vector<Marker> markers(ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    markers[i].id = ids[i];
    std::ranges::copy(corners[i], markers[i].corners.begin());
  }
  return WithoutNested(std::move(markers));
}

absl::StatusOr<Board> Board::Make(const v1::CalibrationBoard& options) {
  const auto dictionary = Dictionary::Named(options.dictionary());
  if (!dictionary.ok()) {
    return BadOption("board.dictionary", options.dictionary(), dictionary.status().message());
  }
  if (const int needed = options.columns() * options.rows() / 2; needed > dictionary->size()) {
    return BadOption("board.dictionary", options.dictionary(), "has ", dictionary->size(),
                     " ids, and this board needs ", needed);
  }
  if (options.marker() > 0.9 * options.square()) {
    return BadOption("board.marker", options.marker(), "must be at most 90% of board.square");
  }
  Board board;
  board.dictionary_ = *dictionary;
  board.board_ = aruco::MakeBoard(cv::Size(options.columns(), options.rows()), options.square(),
                                  options.marker(), dictionary->codes_);
  return board;
}

cv::Mat Board::Draw(int pixels_per_square) const {
  return aruco::DrawBoard(*board_, board_->getChessboardSize() * pixels_per_square);
}

// On a board of another layout, OpenCV would interpolate corners that are not there.
std::vector<Marker> Board::InLayout(const std::vector<Marker>& markers) const {
  std::vector<cv::Point2d> pixels;
  std::vector<cv::Point2d> points;
  for (const Marker& marker : markers) {
    pixels.insert(pixels.end(), marker.corners.begin(), marker.corners.end());
    for (const cv::Point3f& point : aruco::MarkerPoints(*board_)[marker.id])
      points.emplace_back(point.x, point.y);
  }
  // The tolerance leaves room for the lens. Another layout puts a marker a whole square away.
  cv::Mat fits;
  cv::findHomography(pixels, points, cv::RANSAC, 0.45 * board_->getSquareLength(), fits);
  std::vector<Marker> fitting;
  for (int i = 0; i < fits.rows / 4; ++i) {
    if (cv::countNonZero(fits.rowRange(4 * i, 4 * i + 4)) == 4) fitting.push_back(markers[i]);
  }
  // One misfit may be a phantom.
  if (fitting.size() + 1 < markers.size()) fitting.clear();
  return fitting;
}

BoardView Board::Find(const cv::Mat& image) const {
  std::vector<Marker> markers = dictionary_.Detect(image, Effort::kThorough);
  std::erase_if(markers, [&](const Marker& marker) {
    return marker.id >= std::ssize(aruco::MarkerPoints(*board_));
  });
  BoardView view{.markers = static_cast<int>(markers.size())};
  if (!markers.empty()) markers = InLayout(markers);
  if (markers.empty()) return view;

  std::vector<std::vector<cv::Point2f>> corners;
  std::vector<int> ids;
  for (const Marker& marker : markers) {
    corners.emplace_back(marker.corners.begin(), marker.corners.end());
    ids.push_back(marker.id);
  }
  aruco::FindBoardCorners(image, board_, corners, ids, view.pixels, view.corner_ids);
  const std::vector<cv::Point3f> points = aruco::BoardCorners(*board_);
  for (const int id : view.corner_ids) view.points.push_back(points[id]);
  return view;
}

}  // namespace punctuate::camera
