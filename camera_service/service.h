#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <stop_token>

#include "camera_service/frame_source.h"
#include "camera_service/setup.h"
#include "camera_service/tracker.h"
#include "core/clock.h"
#include "core/rpc.h"
#include "punctuate/v1/camera.grpc.pb.h"

namespace punctuate::camera {

// The Camera service. Give it to an RpcServer, then call Run.
class CameraService : public v1::Camera::Service {
 public:
  // `clock` must outlive the service.
  CameraService(Setup setup, Clock* clock);

  // Tracks on the calling thread until `stop` fires or a recording ends, and then ends every
  // stream. A frame's observation is published before the next Read. Fails if the first frame does
  // not fit the calibration.
  absl::Status Run(FrameSource& source, const std::stop_token& stop);

  grpc::Status Describe(grpc::ServerContext* context, const v1::DescribeCameraRequest* request,
                        v1::CameraDescription* description) override;
  grpc::Status ReadClock(grpc::ServerContext* context, const v1::ReadClockRequest* request,
                         v1::ClockReading* reading) override;
  grpc::Status Watch(grpc::ServerContext* context, const v1::WatchCameraRequest* request,
                     grpc::ServerWriter<v1::Observation>* writer) override;
  grpc::Status Poll(grpc::ServerContext* context, const v1::PollRequest* request,
                    v1::PollReply* reply) override;
  grpc::Status Snapshot(grpc::ServerContext* context, const v1::SnapshotRequest* request,
                        v1::CameraSnapshot* snapshot) override;

 private:
  absl::Status TrackFrames(FrameSource& source, const std::stop_token& stop);
  // `image` is empty if the source gave none.
  grpc::Status Stream(grpc::ServerContext* context, grpc::ServerWriter<v1::Observation>* writer);
  void Publish(const cv::Mat& image, Sighting sighting);

  const Setup setup_;
  Clock* const clock_;

  std::mutex mutex_;
  std::condition_variable published_;
  bool ended_ = false;
  Watchers watchers_;
  // The newest observations, oldest first.
  std::deque<v1::Observation> backlog_;
  Sighting newest_;
  cv::Mat image_;
  cv::Size image_size_;
};

}  // namespace punctuate::camera
