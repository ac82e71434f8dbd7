// Markers and ChArUco boards.
#pragma once

#include <opencv2/core.hpp>

#include <string>
#include <vector>

#include "camera_service/marker.h"
#include "core/status.h"
#include "punctuate/v1/camera_config.pb.h"

namespace cv::aruco {
class CharucoBoard;
class Dictionary;
}  // namespace cv::aruco

namespace punctuate::camera {

enum class Effort {
  // One threshold window, which finds markers of 15 to 100 pixels in ordinary light.
  kQuick,
  // Three windows.
  kThorough,
};

class Dictionary {
 public:
  // Takes OpenCV's names, in any letter case and with or without DICT_.
  static absl::StatusOr<Dictionary> Named(const std::string& name);

  // The number of ids.
  int size() const;
  // The marker with its black border, at one pixel a cell.
  cv::Mat Cells(int id) const;
  // Every marker in a grey image, ordered by id, with corners good to about a pixel.
  std::vector<Marker> Detect(const cv::Mat& image, Effort effort) const;

 private:
  friend class Board;
  cv::Ptr<cv::aruco::Dictionary> codes_;
};

// The chessboard corners found in one image.
struct BoardView {
  int markers = 0;
  std::vector<int> corner_ids;
  std::vector<cv::Point2f> pixels;
  // In metres on the board.
  std::vector<cv::Point3f> points;
};

// A ChArUco board.
class Board {
 public:
  static absl::StatusOr<Board> Make(const v1::CalibrationBoard& options);

  // Without a margin.
  cv::Mat Draw(int pixels_per_square) const;
  // Gives no corners if the markers do not lie as this board's do.
  BoardView Find(const cv::Mat& image) const;

 private:
  std::vector<Marker> InLayout(const std::vector<Marker>& markers) const;

  Dictionary dictionary_;
  cv::Ptr<cv::aruco::CharucoBoard> board_;
};

}  // namespace punctuate::camera
