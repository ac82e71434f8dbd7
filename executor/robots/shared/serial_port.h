#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/status.h"

namespace punctuate {

// A raw 8N1 serial port, held against other programs that lock it. Failures to read or write are
// UNAVAILABLE.
class SerialPort {
 public:
  // Fails with FAILED_PRECONDITION if the port is there but cannot be had.
  static absl::StatusOr<std::unique_ptr<SerialPort>> Open(const std::string& path, uint32_t baud);
  ~SerialPort();

  // What has arrived, without waiting.
  absl::StatusOr<std::vector<uint8_t>> Read();
  absl::Status Write(std::span<const uint8_t> bytes);

  int descriptor() const;

 private:
  struct Device;
  explicit SerialPort(std::string path);

  const std::string path_;
  const std::unique_ptr<Device> device_;
};

// The name under serial/by-id, beside `path`, that udev keeps for the same adapter whatever number
// it gets; or `path` if there is none.
std::string StablePortName(const std::string& path);

}  // namespace punctuate
