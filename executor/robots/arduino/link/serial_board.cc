#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <random>
#include <utility>

#include "executor/robots/arduino/link/board.h"
#include "executor/robots/arduino/link/board_clock.h"
#include "executor/robots/arduino/link/channel.h"
#include "executor/robots/arduino/link/encoding.h"

namespace punctuate::arduino {
namespace {

// Each report is answered at once, so this matters only when reports are lost.
constexpr double kRepeatSeconds = 0.12;
// Longer than a radio's worst round trip, and than most bootloaders' wait after a brown-out.
constexpr double kSilenceSeconds = 3;
// A bootloader ignores input for up to 3 s after the port opens.
constexpr double kHandshakeSeconds = 6;
// With a round trip of twice this, a tick's time could be off by this much.
constexpr double kWorstTimingSeconds = 0.04;

uint16_t RandomId() {
  std::random_device device;
  return std::uniform_int_distribution<uint16_t>(1, wire::kNoBoardId - 1)(device);
}

class SerialBoard : public Board {
 public:
  SerialBoard(const v1::ArduinoBoard& options, const wire::Setup& setup, Clock* clock)
      : channel_(options.port(), options.baud(), clock),
        clock_(clock),
        any_board_will_do_(options.id() == 0),
        setup_(setup) {
    setup_.board_id = static_cast<uint16_t>(options.id());
    setup_.session = RandomId();
  }

  absl::Status Connect(const std::stop_token& stop) override {
    failure_ = Handshake(stop);
    // A port that has gone shows only when it is used, and may be back by now.
    if (!failure_.ok() && !channel_.is_open()) failure_ = Handshake(stop);
    return failure_;
  }

  void Give(Order order) override {
    order_ = std::move(order);
    ++order_number_;
    ticks_received_ = 0;
    news_.ticks.clear();
    news_.done = false;
    if (failure_.ok()) failure_ = SendCommand();
  }

  void SetSection(int section) override {
    if (std::exchange(section_, section) != section) repeat_at_ = 0;
  }

  void Steer(int tick, box_push::Action action) override {
    std::vector<box_push::Action>& script = std::get<Perform>(order_).script;
    if (tick >= std::ssize(script) || script[tick] == action) return;
    std::fill(script.begin() + tick, script.end(), action);
    repeat_at_ = 0;
  }

  absl::StatusOr<BoardNews> Wait(double until) override {
    if (failure_.ok()) failure_ = Serve(until);
    RETURN_IF_ERROR(failure_);
    BoardNews news = news_;
    news_.ticks.clear();
    return news;
  }

 private:
  struct Sending {
    uint16_t sequence = 0;
    // The soonest that the board can have had all of it.
    double arrival = 0;
  };

  absl::Status Handshake(const std::stop_token& stop) {
    ++setup_.session;
    order_ = Halt{};
    order_number_ = 0;
    ticks_received_ = 0;
    news_ = {};
    board_clock_ = {};
    RETURN_IF_ERROR(channel_.Open());
    ASSIGN_OR_RETURN(const wire::Identity identity, AskIdentity(stop));
    RETURN_IF_ERROR(Recognise(identity));

    const auto timed = [&] { return board_clock_.Uncertainty() <= kWorstTimingSeconds; };
    const auto take = [&](const wire::FrameReader& frame) { TakeReport(frame); };
    RETURN_IF_ERROR(SendUntilAnswered(setup_, take, timed, stop).status());
    if (!timed()) {
      return absl::UnavailableError(absl::StrCat(
          "the link to the board on ", channel_.path(),
          " is too slow or loses too many bytes to use; check the cable or the radios"));
    }
    if (!std::exchange(has_answered_, true)) {
      spdlog::info("Connected to board {} on {}", +setup_.board_id, channel_.path());
    }
    return absl::OkStatus();
  }

  absl::StatusOr<wire::Identity> AskIdentity(const std::stop_token& stop) {
    // The port's buffer may still hold answers to an earlier handshake.
    const uint16_t before = sequence_;
    wire::Identity identity{};
    bool answered = false;
    const auto take = [&](const wire::FrameReader& frame) {
      answered = answered ||
                 (frame.Holds(&identity) && static_cast<uint16_t>(sequence_ - identity.sequence) <
                                                static_cast<uint16_t>(sequence_ - before));
    };
    ASSIGN_OR_RETURN(const size_t bytes, SendUntilAnswered(
                                             wire::Hello{}, take, [&] { return answered; }, stop));
    if (answered) return identity;
    if (has_answered_) return Silent();
    if (bytes == 0) {
      return absl::UnavailableError(absl::StrCat(
          "nothing answers on ", channel_.path(), "; check that the board has power and ",
          "Punctuate's firmware (punctuate-flash), and the baud rate"));
    }
    return absl::FailedPreconditionError(
        absl::StrCat("what answers on ", channel_.path(), " is not Punctuate's firmware; flash it ",
                     "(punctuate-flash), and check the baud rate"));
  }

  absl::Status Recognise(const wire::Identity& identity) {
    if (identity.version != wire::kVersion) {
      return absl::FailedPreconditionError(
          absl::StrCat("the firmware on ", channel_.path(), " speaks version ", identity.version,
                       " of the link, not ", wire::kVersion, "; flash it again (punctuate-flash)"));
    }
    const bool blank = identity.board_id == wire::kNoBoardId;
    if (any_board_will_do_ && !has_answered_) {
      setup_.board_id = blank ? RandomId() : identity.board_id;
    } else if (identity.board_id != setup_.board_id) {
      return absl::FailedPreconditionError(
          absl::StrCat("the wrong board is on ", channel_.path(), ": ",
                       blank ? "a new one" : absl::StrCat("board ", +identity.board_id),
                       ", not board ", +setup_.board_id));
    }
    return absl::OkStatus();
  }

  // Repeats the message until `satisfied` or the time is up. Returns the number of bytes heard.
  template <typename Message, typename Take, typename Satisfied>
  absl::StatusOr<size_t> SendUntilAnswered(const Message& message, const Take& take,
                                           const Satisfied& satisfied,
                                           const std::stop_token& stop) {
    const double deadline = clock_->Now() + kHandshakeSeconds;
    size_t heard = 0;
    repeat_at_ = 0;
    while (!satisfied() && clock_->Now() < deadline) {
      if (stop.stop_requested()) return absl::CancelledError("stopped");
      if (clock_->Now() >= repeat_at_) RETURN_IF_ERROR(Send(message));
      ASSIGN_OR_RETURN(const size_t bytes, channel_.Receive(repeat_at_, take));
      heard += bytes;
    }
    return heard;
  }

  absl::Status Serve(double until) {
    bool rebooted = false;
    const auto take = [&](const wire::FrameReader& frame) {
      wire::UnknownSession unknown{};
      if (frame.Holds(&unknown) && unknown.session == setup_.session) rebooted = true;
      if (TakeReport(frame)) repeat_at_ = 0;
    };
    do {
      RETURN_IF_ERROR(channel_.Receive(std::min(until, repeat_at_), take).status());
      if (rebooted) {
        return absl::AbortedError("the board has rebooted; if it does so often, check its battery");
      }
      if (clock_->Now() - answered_at_ > kSilenceSeconds) return Silent();
      if (clock_->Now() >= repeat_at_) RETURN_IF_ERROR(SendCommand());
    } while (clock_->Now() < until);
    return absl::OkStatus();
  }

  bool TakeReport(const wire::FrameReader& frame) {
    wire::Report report{};
    if (!frame.Holds(&report) || report.session != setup_.session) return false;
    board_clock_.NoteSent(report.time_ms, clock_->Now() - channel_.SecondsToSend<wire::Report>());
    const Sending& heard = sendings_[report.heard_sequence % sendings_.size()];
    if (heard.sequence == report.heard_sequence) {
      board_clock_.NoteReceived(report.heard_ms, heard.arrival);
      // Not the time of the report, which also comes when the board hears nothing.
      answered_at_ = heard.arrival;
    }
    DecodeSonars(report, &news_);
    if (report.order != order_number_) return true;
    for (int i = 0; i < std::min(report.tick_count, wire::kTicksPerReport); ++i) {
      if (report.first_tick + i != ticks_received_) continue;
      const wire::TickRecord& tick = report.ticks[i];
      news_.ticks.push_back({.index = ticks_received_++,
                             .time = board_clock_.ToHost(tick.time_ms),
                             .section = tick.section,
                             .box_seen = tick.box_seen != 0,
                             .wall_seen = tick.wall_seen != 0,
                             .action = static_cast<box_push::Action>(tick.action)});
    }
    news_.done = report.done != 0 && (!std::holds_alternative<Perform>(order_) ||
                                      ticks_received_ == EncodeOrder(order_, 0).length);
    return true;
  }

  absl::Status SendCommand() {
    wire::Command command = EncodeOrder(order_, ticks_received_);
    command.session = setup_.session;
    command.order = order_number_;
    command.section = static_cast<uint8_t>(section_);
    return Send(command);
  }

  template <typename Message>
  absl::Status Send(Message message) {
    message.sequence = ++sequence_;
    const double now = clock_->Now();
    sendings_[sequence_ % sendings_.size()] = {sequence_, now + channel_.SecondsToSend<Message>()};
    repeat_at_ = now + kRepeatSeconds;
    return channel_.Send(message);
  }

  absl::Status Silent() const {
    return absl::UnavailableError(absl::StrCat(
        "the board on ", channel_.path(), " has stopped answering; check the link (cable or ",
        "radios) and the battery, then power-cycle the board"));
  }

  Channel channel_;
  Clock* const clock_;
  const bool any_board_will_do_;
  wire::Setup setup_;
  bool has_answered_ = false;
  absl::Status failure_ = absl::FailedPreconditionError("the board is not connected");

  uint16_t sequence_ = 0;
  std::array<Sending, 256> sendings_;
  double repeat_at_ = 0;
  double answered_at_ = 0;
  BoardClock board_clock_;

  Order order_;
  uint16_t order_number_ = 0;
  int section_ = 0;
  int ticks_received_ = 0;
  BoardNews news_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Board>> MakeSerialBoard(const v1::ArduinoBoard& options,
                                                       const std::string& key_prefix,
                                                       Clock* clock) {
  ASSIGN_OR_RETURN(const wire::Setup setup, EncodeSetup(options, key_prefix));
  return std::make_unique<SerialBoard>(options, setup, clock);
}

}  // namespace punctuate::arduino
