#include <absl/strings/ascii.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>
#include <opencv2/core/utils/logger.hpp>

#include <chrono>
#include <iostream>

#include "camera_service/capture.h"
#include "camera_service/commands.h"
#include "camera_service/service.h"
#include "core/new_file.h"
#include "core/program.h"
#include "core/rpc.h"

namespace punctuate::camera {
namespace {

struct Flags {
  std::string camera_file;
  std::vector<std::string> assignments;
  std::string source;
  std::string calibration;
  std::string listen;
  std::string address = v1::CameraConfig().listen();
  std::string tls_dir;
  std::string sheets_file = "markers.pdf";
  std::string snapshot_file = "snapshot.jpg";
  std::string paper = "a4";
  std::vector<std::string> images;
  CheckOptions check;
  std::string image;
  std::string dictionary = v1::CameraConfig().dictionary();
  bool json = false;
};

absl::StatusOr<v1::CameraConfig> ConfigOf(const Flags& flags) {
  ASSIGN_OR_RETURN(v1::CameraConfig config, ReadCameraConfig(flags.camera_file, flags.assignments));
  if (!flags.source.empty()) {
    config.set_source(flags.source);
    config.clear_colony();
  }
  if (!flags.calibration.empty()) config.set_calibration(flags.calibration);
  if (!flags.listen.empty()) config.set_listen(flags.listen);
  return config;
}

absl::Status Serve(const v1::CameraConfig& config, const Flags& flags,
                   const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Setup setup, LoadSetup(config));
  ASSIGN_OR_RETURN(const auto clock, OpenClock(config.colony()));
  CameraService service(setup, clock.get());
  // The port first: a second server must not disturb the first one's camera.
  ASSIGN_OR_RETURN(const auto server, RpcServer::Start({config.listen(), flags.tls_dir}, &service));
  ASSIGN_OR_RETURN(const auto source, OpenSource(config, Playback::kRealTime, clock.get()));
  spdlog::info("Camera listening on {}", server->address());
  RETURN_IF_ERROR(service.Run(*source, stop));
  if (!stop.stop_requested()) spdlog::info("The source has no more frames");
  return absl::OkStatus();
}

absl::Status CheckSource(const v1::CameraConfig& config, const Flags& flags,
                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const Setup setup, LoadSetup(config));
  ASSIGN_OR_RETURN(const auto clock, OpenClock(config.colony()));
  ASSIGN_OR_RETURN(const auto source, OpenSource(config, Playback::kAtOnce, clock.get()));
  return Check(setup, *source, flags.check, stop);
}

absl::Status FetchSnapshot(const Flags& flags) {
  ASSIGN_OR_RETURN(const auto channel, OpenChannel({flags.address, flags.tls_dir}));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(20));
  v1::CameraSnapshot snapshot;
  const grpc::Status status = v1::Camera::NewStub(channel)->Snapshot(&context, {}, &snapshot);
  if (status.error_code() == grpc::StatusCode::UNIMPLEMENTED) {
    return BadInput("the server at ", flags.address, " is not a camera");
  }
  if (!status.ok() && channel->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_READY) {
    return absl::UnavailableError(
        absl::StrCat("cannot reach the camera at ", flags.address, ": ",
                     WhyUnreachable({flags.address, flags.tls_dir}, status.error_message())));
  }
  RETURN_IF_ERROR(WithContext("the camera at " + flags.address, FromRpc(status)));
  RETURN_IF_ERROR(WriteNewFile(flags.snapshot_file, snapshot.jpeg()));
  std::cout << "Wrote frame " << snapshot.observation().frame() << " to " << flags.snapshot_file
            << '\n';
  return absl::OkStatus();
}

absl::Status RunCommand(const std::string& command, const Flags& flags,
                        const std::stop_token& stop) {
  // Failures reach the user as our own messages.
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  if (command == "detect") return DetectInImage(flags.image, flags.dictionary, flags.json);
  if (command == "snapshot") return FetchSnapshot(flags);
  ASSIGN_OR_RETURN(const v1::CameraConfig config, ConfigOf(flags));
  if (command == "markers") {
    return WriteSheets(config, absl::AsciiStrToLower(flags.paper), flags.sheets_file);
  }
  if (command == "calibrate") return Calibrate(config, flags.images, stop);
  return command == "check" ? CheckSource(config, flags, stop) : Serve(config, flags, stop);
}

void DeclareCommands(CLI::App& app, Flags& flags) {
  app.require_subcommand(1);
  CLI::App* markers = app.add_subcommand("markers", "Write the sheets to print, at true size");
  CLI::App* calibrate =
      app.add_subcommand("calibrate", "Calibrate the lens with the ChArUco board");
  CLI::App* check = app.add_subcommand("check", "Look at the arena, and name what is wrong");
  CLI::App* serve = app.add_subcommand("serve", "Stream the poses of the robot and the box");
  CLI::App* snapshot = app.add_subcommand("snapshot", "Save a running service's annotated view");
  CLI::App* detect = app.add_subcommand("detect", "List the markers in one image");

  for (CLI::App* command : {markers, calibrate, check, serve}) {
    command->add_option("camera", flags.camera_file, "The camera file; without one, the defaults")
        ->type_name("CAMERA.yaml");
    command->add_option("--set", flags.assignments, "Change an option of the camera file")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
  }
  for (CLI::App* command : {calibrate, check, serve}) {
    command->add_option("--source", flags.source, "Read this webcam, stream or video file")
        ->type_name("SOURCE");
    const char* names = command == calibrate ? "-o,--calibration" : "--calibration";
    command->add_option(names, flags.calibration, "The lens calibration")->type_name("FILE");
  }
  for (CLI::App* command : {serve, snapshot}) {
    command->add_option("--tls", flags.tls_dir, "Certificates for mutual TLS")->type_name("DIR");
  }
  markers->add_option("-o,--output", flags.sheets_file, "The file to write")
      ->type_name("FILE.pdf")
      ->capture_default_str();
  markers->add_option("--paper", flags.paper, "a4, letter, a3 or a2")->capture_default_str();
  calibrate->add_option("--images", flags.images, "Use these pictures instead of the source")
      ->type_name("FILE");
  check->add_flag("--accept", flags.check.accept,
                  "Record the camera's place although it has moved");
  check->add_option("--snapshot", flags.check.snapshot, "Also write an annotated view")
      ->type_name("FILE.jpg");
  serve->add_option("--listen", flags.listen, "Serve on this address")->type_name("ADDRESS");
  snapshot->add_option("address", flags.address, "The service")
      ->type_name("ADDRESS")
      ->capture_default_str();
  snapshot->add_option("-o,--output", flags.snapshot_file, "The file to write")
      ->type_name("FILE.jpg")
      ->capture_default_str();
  detect->add_option("image", flags.image, "The picture")->required()->type_name("IMAGE");
  detect->add_option("--dictionary", flags.dictionary, "The markers' dictionary")
      ->type_name("NAME")
      ->capture_default_str();
  detect->add_flag("--json", flags.json, "Print JSON");
}

}  // namespace
}  // namespace punctuate::camera

int main(int argc, char** argv) {
  CLI::App app("Follows the robot and the box from overhead.", "punctuate-camera");
  punctuate::camera::Flags flags;
  punctuate::camera::DeclareCommands(app, flags);
  return punctuate::RunProgram(app, argc, argv, [&](const std::stop_token& interrupted) {
    return punctuate::camera::RunCommand(app.get_subcommands()[0]->get_name(), flags, interrupted);
  });
}
