#include "executor/robots/shared/serial_port.h"

#include <sys/file.h>
#include <asio/io_context.hpp>
#include <asio/serial_port.hpp>
#include <asio/write.hpp>

#include <filesystem>
#include <system_error>
#include <utility>

#include "core/colony_port.h"

namespace punctuate {
namespace {

constexpr size_t kLongestRead = 4096;

absl::Status CannotOpen(const std::string& path, const std::error_code& error) {
  if (error == asio::error::access_denied) {
    return absl::FailedPreconditionError(
        absl::StrCat("no permission to open ", path, "; add your user to the group dialout"));
  }
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    return absl::UnavailableError(absl::StrCat(
        "the serial port ", path, " is missing; check the cable, and look in /dev/serial/by-id"));
  }
  return absl::FailedPreconditionError(
      absl::StrCat("cannot use ", path, " as a serial port: ", error.message()));
}

absl::Status CheckStillThere(const std::string& path, const std::error_code& error) {
  if (!error) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("the serial port ", path, " has gone (", error.message(), "); check the cable"));
}

}  // namespace

struct SerialPort::Device {
  asio::io_context context;
  asio::serial_port port{context};
};

SerialPort::SerialPort(std::string path)
    : path_(std::move(path)), device_(std::make_unique<Device>()) {}

SerialPort::~SerialPort() = default;

absl::StatusOr<std::unique_ptr<SerialPort>> SerialPort::Open(const std::string& path,
                                                             uint32_t baud) {
  std::unique_ptr<SerialPort> opened(new SerialPort(path));
  asio::serial_port& port = opened->device_->port;
  std::error_code error;
  if (port.open(path, error)) return CannotOpen(path, error);
  // A child process must not keep the port, and with it the lock.
  fcntl(opened->descriptor(), F_SETFD, FD_CLOEXEC);
  if (flock(opened->descriptor(), LOCK_EX | LOCK_NB) != 0) {
    return absl::FailedPreconditionError(absl::StrCat(path, " is in use by another program"));
  }
  // Opening gives raw bytes of eight bits without parity, and leaves these as they were.
  if (port.set_option(asio::serial_port::baud_rate(baud), error) ||
      port.set_option(asio::serial_port::stop_bits(), error) ||
      port.set_option(asio::serial_port::flow_control(), error)) {
    return absl::FailedPreconditionError(
        absl::StrCat("cannot set ", path, " to ", baud, " baud: ", error.message()));
  }
  return opened;
}

absl::StatusOr<std::vector<uint8_t>> SerialPort::Read() {
  std::vector<uint8_t> bytes;
  if (!AwaitInput(descriptor(), 0)) return bytes;
  bytes.resize(kLongestRead);
  std::error_code error;
  bytes.resize(device_->port.read_some(asio::buffer(bytes), error));
  RETURN_IF_ERROR(CheckStillThere(path_, error));
  return bytes;
}

absl::Status SerialPort::Write(std::span<const uint8_t> bytes) {
  std::error_code error;
  asio::write(device_->port, asio::buffer(bytes.data(), bytes.size()), error);
  return CheckStillThere(path_, error);
}

int SerialPort::descriptor() const { return device_->port.native_handle(); }

std::string StablePortName(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path device = fs::canonical(path, ignored);
  for (const auto& name :
       fs::directory_iterator(fs::path(path).parent_path() / "serial/by-id", ignored)) {
    if (!device.empty() && fs::canonical(name, ignored) == device) return name.path();
  }
  return path;
}

}  // namespace punctuate
