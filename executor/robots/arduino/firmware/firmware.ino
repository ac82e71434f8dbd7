// Punctuate's firmware for the Arduino Uno, Nano or Duemilanove. It needs no editing: pins, trims
// and thresholds come from the executor's rig file, and until they do it drives no pin. See
// docs/devices.md.

#include <Arduino.h>
#include <avr/eeprom.h>
#include <avr/sleep.h>

#include "driver.h"
#include "framing.h"
#include "messages.h"
#include "pulse_timer.h"
#include "sonar.h"

namespace punctuate {

constexpr uint8_t kPeriodsPerTick = wire::kTickMs / wire::kPulsePeriodMs;
// A tick that has begun runs to its end, so the wheels are told to stop 0.42 s into a silence at
// the latest. The watchdog is no help here: the stock bootloader never recovers from it.
constexpr uint8_t kPeriodsUntilHold = 320 / wire::kPulsePeriodMs;
// Reports that nobody reads would only fill the host's buffer.
constexpr uint8_t kPeriodsUntilQuiet = 2000 / wire::kPulsePeriodMs;
uint16_t* const kBoardIdAddress = nullptr;

class Firmware {
 public:
  void Take(uint8_t byte) {
    if (!reader_.Take(byte)) return;
    wire::Hello hello;
    wire::Setup setup;
    wire::Command command;
    if (reader_.Holds(&hello)) {
      Send(wire::Identity{hello.sequence, wire::kVersion, eeprom_read_word(kBoardIdAddress)});
    } else if (reader_.Holds(&setup)) {
      SetUp(setup);
    } else if (reader_.Holds(&command)) {
      Execute(command);
    }
  }

  void BeginPeriod() {
    if (!has_setup_) return;
    if (silent_periods_ < kPeriodsUntilQuiet) ++silent_periods_;
    const bool host_heard = silent_periods_ <= kPeriodsUntilHold;
    const bool was_done = driver_.done();
    lower_.Collect();
    upper_.Collect();
    phase_ = (phase_ + 1) % kPeriodsPerTick;
    if (phase_ == 0) driver_.Tick(host_heard, lower_.range_mm(), upper_.range_mm());
    driver_.Pulse(host_heard);
    if (silent_periods_ == kPeriodsUntilQuiet) return;
    // As late in the tick as they can be, and 40 ms apart so that neither hears the other.
    if (phase_ == 2) upper_.Trigger();
    if (phase_ == 4) lower_.Trigger();
    if (phase_ == 0 || (driver_.done() && !was_done)) Report();
  }

 private:
  void SetUp(const wire::Setup& setup) {
    if (!has_setup_ || setup.session != setup_.session) {
      has_setup_ = true;
      setup_ = setup;
      // Order 0 of every session is to halt.
      driver_.Execute(wire::Command{});
      pulse_timer::AttachServos(setup.left.pin, setup.right.pin);
      lower_.Attach(setup.lower);
      upper_.Attach(setup.upper);
    }
    Hear(setup.sequence);
    if (eeprom_read_word(kBoardIdAddress) == wire::kNoBoardId) {
      eeprom_write_word(kBoardIdAddress, setup.board_id);
    }
    Report();
  }

  void Execute(const wire::Command& command) {
    if (!has_setup_ || command.session != setup_.session) {
      Send(wire::UnknownSession{command.session});
    } else if (static_cast<int16_t>(command.sequence - heard_sequence_) > 0) {
      Hear(command.sequence);
      driver_.Execute(command);
    }
  }

  void Hear(uint16_t sequence) {
    heard_sequence_ = sequence;
    heard_ms_ = pulse_timer::NowMs();
    silent_periods_ = 0;
  }

  void Report() const {
    wire::Report report = {};
    report.session = setup_.session;
    report.time_ms = pulse_timer::NowMs();
    report.heard_sequence = heard_sequence_;
    report.heard_ms = heard_ms_;
    report.lower_mm = lower_.range_mm();
    report.upper_mm = upper_.range_mm();
    driver_.Describe(&report);
    Send(report);
  }

  // Drops the message rather than wait for room, which would delay the tick.
  template <typename Message>
  static void Send(const Message& message) {
    if (Serial.availableForWrite() < static_cast<int>(sizeof(message) + wire::kFrameOverhead)) {
      return;
    }
    wire::WriteFrame(message, [](uint8_t byte) { Serial.write(byte); });
  }

  wire::FrameReader reader_;
  bool has_setup_ = false;
  wire::Setup setup_ = {};
  Driver driver_{&setup_};
  Sonar lower_;
  Sonar upper_;
  uint16_t heard_sequence_ = 0;
  uint16_t heard_ms_ = 0;
  uint8_t silent_periods_ = 0;
  uint8_t phase_ = 0;
};

}  // namespace punctuate

punctuate::Firmware firmware;
uint8_t last_period = 0;

void setup() {
  Serial.begin(punctuate::wire::kBaud);
  punctuate::pulse_timer::Begin();
  set_sleep_mode(SLEEP_MODE_IDLE);
  sleep_enable();
}

void loop() {
  noInterrupts();
  if (punctuate::pulse_timer::Period() != last_period) {
    interrupts();
    ++last_period;
    firmware.BeginPeriod();
  } else if (Serial.available() > 0) {
    interrupts();
    firmware.Take(Serial.read());
  } else {
    // The instruction after this one runs before any interrupt, so no wake-up is missed.
    interrupts();
    sleep_cpu();
  }
}
