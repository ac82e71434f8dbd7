#include <fcntl.h>
#include <linux/input.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numbers>
#include <utility>

#include "core/config.h"
#include "executor/robots/crawler/odometer.h"

namespace punctuate::crawler {
namespace {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using EventDevice = std::unique_ptr<std::FILE, FileCloser>;

absl::StatusOr<EventDevice> OpenMouse(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) {
    return absl::UnavailableError(
        absl::StrCat("cannot open the mouse ", path, ": ", std::strerror(errno),
                     errno == EACCES ? "; add your user to the group input"
                                     : "; check the cable, and look in /dev/input/by-id"));
  }
  EventDevice device(fdopen(descriptor, "r"));
  unsigned long axes = 0;
  if (ioctl(descriptor, EVIOCGBIT(EV_REL, sizeof axes), &axes) < 0) {
    return BadOption("crawler.mouse.device", path,
                     "is not an event device; take the name that ends in -event-mouse");
  }
  if ((axes >> REL_X & axes >> REL_Y & 1) == 0) {
    char name[256] = "";
    ioctl(descriptor, EVIOCGNAME(sizeof name - 1), name);
    return BadOption("crawler.mouse.device", path, "'", name, "' is not a mouse");
  }
  // Otherwise the robot would move the desktop's pointer.
  if (ioctl(descriptor, EVIOCGRAB, 1L) < 0) {
    return absl::FailedPreconditionError(absl::StrCat(path, " is in use by another program"));
  }
  return device;
}

class Mouse : public Odometer {
 public:
  Mouse(v1::CrawlerMouse options, Clock* clock) : options_(std::move(options)), clock_(clock) {}

  absl::StatusOr<Reading> Connect(const std::stop_token& /*stop*/) override {
    // Nobody reads the mouse between trials, so it may well have dropped events.
    if (device_ == nullptr || !Drain().ok()) {
      device_.reset();
      ASSIGN_OR_RETURN(device_, OpenMouse(options_.device()));
      unreported_ = {};
    }
    return Take();
  }

  absl::StatusOr<std::vector<Reading>> Wait(double until, const std::stop_token&) override {
    // The kernel keeps only a few dozen reports, so each is read as it comes.
    clock_->Wait(until, fileno(device_.get()));
    RETURN_IF_ERROR(Drain());
    return std::vector{Take()};
  }

  std::string HowToCarryOn() const override { return "click its mouse and stand clear"; }

 private:
  // A mouse counts to its right and toward its tail.
  struct Counts {
    int64_t x = 0;
    int64_t y = 0;
  };

  absl::Status Drain() {
    for (input_event event{};;) {
      if (read(fileno(device_.get()), &event, sizeof event) != sizeof event) {
        if (errno == EAGAIN) return absl::OkStatus();
        return absl::UnavailableError(absl::StrCat("the mouse ", options_.device(), " has gone (",
                                                   std::strerror(errno), "); check the cable"));
      }
      if (event.type == EV_SYN && event.code == SYN_DROPPED) {
        return absl::DataLossError("the mouse dropped events, so the distance is unknown");
      }
      if (event.type == EV_REL && event.code == REL_X) unreported_.x += event.value;
      if (event.type == EV_REL && event.code == REL_Y) unreported_.y += event.value;
      if (event.type == EV_KEY && event.value == 1) clicked_ = true;
      if (event.type == EV_SYN && event.code == SYN_REPORT) {
        total_ = {total_.x + unreported_.x, total_.y + unreported_.y};
        unreported_ = {};
      }
    }
  }

  Reading Take() {
    constexpr double kInch = 0.0254;
    const double ahead = -static_cast<double>(total_.y) * kInch / options_.counts_per_inch();
    const double left = -static_cast<double>(total_.x) * kInch / options_.counts_per_inch();
    const double angle = options_.angle() * std::numbers::pi / 180;
    return {.time = clock_->Now(),
            .travel = {ahead * std::cos(angle) - left * std::sin(angle),
                       ahead * std::sin(angle) + left * std::cos(angle)},
            .clicked = std::exchange(clicked_, false)};
  }

  const v1::CrawlerMouse options_;
  Clock* const clock_;
  EventDevice device_;
  Counts total_;
  Counts unreported_;
  bool clicked_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Odometer>> MakeMouse(const v1::CrawlerMouse& options, Clock* clock) {
  // Any default could be the mouse that the user is holding.
  if (options.device().empty()) {
    return BadOption("crawler.mouse.device", "(empty)",
                     "must name the robot's mouse; look in /dev/input/by-id");
  }
  return std::make_unique<Mouse>(options, clock);
}

}  // namespace punctuate::crawler
