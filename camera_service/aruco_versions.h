// The ArUco calls that OpenCV changed in 4.7, in one form for both.
#pragma once

#include <opencv2/core.hpp>

#include <vector>

#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR < 407
#include <opencv2/aruco/charuco.hpp>
#else
#include <opencv2/objdetect/aruco_detector.hpp>
#include <opencv2/objdetect/charuco_detector.hpp>
#endif

namespace punctuate::camera::aruco {

inline constexpr bool kBefore47 = CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR < 407;

using Codes = cv::Ptr<cv::aruco::Dictionary>;
using Charuco = cv::aruco::CharucoBoard;
using Outlines = std::vector<std::vector<cv::Point2f>>;

#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR < 407

inline Codes PredefinedDictionary(int number) { return cv::aruco::getPredefinedDictionary(number); }

inline cv::Mat DrawMarker(const cv::aruco::Dictionary& codes, int id, int pixels) {
  cv::Mat image;
  codes.drawMarker(id, pixels, image);
  return image;
}

inline void DetectMarkers(const cv::Mat& image, const Codes& codes,
                          const cv::aruco::DetectorParameters& parameters, Outlines& outlines,
                          std::vector<int>& ids) {
  cv::aruco::detectMarkers(image, codes, outlines, ids,
                           cv::makePtr<cv::aruco::DetectorParameters>(parameters));
}

inline cv::Ptr<Charuco> MakeBoard(cv::Size squares, float square, float marker,
                                  const Codes& codes) {
  return Charuco::create(squares.width, squares.height, square, marker, codes);
}

inline cv::Mat DrawBoard(Charuco& board, cv::Size pixels) {
  cv::Mat image;
  board.draw(pixels, image);
  return image;
}

inline const auto& MarkerPoints(const Charuco& board) { return board.objPoints; }
inline auto BoardCorners(const Charuco& board) { return board.chessboardCorners; }

inline void FindBoardCorners(const cv::Mat& image, const cv::Ptr<Charuco>& board,
                             Outlines& outlines, std::vector<int>& ids,
                             std::vector<cv::Point2f>& corners, std::vector<int>& corner_ids) {
  cv::aruco::interpolateCornersCharuco(outlines, ids, image, board, corners, corner_ids);
}

#else

inline Codes PredefinedDictionary(int number) {
  return cv::makePtr<cv::aruco::Dictionary>(cv::aruco::getPredefinedDictionary(number));
}

inline cv::Mat DrawMarker(const cv::aruco::Dictionary& codes, int id, int pixels) {
  cv::Mat image;
  codes.generateImageMarker(id, pixels, image);
  return image;
}

inline void DetectMarkers(const cv::Mat& image, const Codes& codes,
                          const cv::aruco::DetectorParameters& parameters, Outlines& outlines,
                          std::vector<int>& ids) {
  cv::aruco::ArucoDetector(*codes, parameters).detectMarkers(image, outlines, ids);
}

inline cv::Ptr<Charuco> MakeBoard(cv::Size squares, float square, float marker,
                                  const Codes& codes) {
  return cv::makePtr<Charuco>(squares, square, marker, *codes);
}

inline cv::Mat DrawBoard(Charuco& board, cv::Size pixels) {
  cv::Mat image;
  board.generateImage(pixels, image);
  return image;
}

inline const auto& MarkerPoints(const Charuco& board) { return board.getObjPoints(); }
inline auto BoardCorners(const Charuco& board) { return board.getChessboardCorners(); }

inline void FindBoardCorners(const cv::Mat& image, const cv::Ptr<Charuco>& board,
                             Outlines& outlines, std::vector<int>& ids,
                             std::vector<cv::Point2f>& corners, std::vector<int>& corner_ids) {
  cv::aruco::CharucoDetector(*board).detectBoard(image, corners, corner_ids, outlines, ids);
}

#endif

}  // namespace punctuate::camera::aruco
