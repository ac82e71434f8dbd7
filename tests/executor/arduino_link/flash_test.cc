#include <string>

#include "core/wait.h"
#include "tests/executor/arduino_link/bench.h"
#include "tests/support/process.h"

namespace punctuate::arduino {
namespace {

void FlashAndDrive(const std::string& mcu, const std::string& bootloader) {
  v1::ColonyConfig config;
  config.set_mcu(mcu);
  config.set_firmware(PUNCTUATE_BOOTLOADERS "/" + bootloader);
  config.set_boot_time(0);
  Bench bench(config);

  Process flash({ProgramPath("punctuate-flash"), bench.rig->BoardOptions().port(), mcu},
                bench.scratch.Path());
  double answered_at = -1;
  while (flash.Running()) {
    if (Must(bench.rig->Step())) answered_at = bench.Now();
    // Real time while the line is quiet, since avrdude and the bootloader both have timeouts.
    if (bench.Now() > answered_at + 0.15) Sleep(colony::EmulatedRig::kStepSeconds, {});
  }
  ASSERT_EQ(flash.Wait(), 0) << flash.err();

  ASSERT_OK(bench.Connect());
  bench.CarryOut(Drive{.left = 100, .right = 100, .seconds = 1});
  EXPECT_NEAR(bench.rig->scene().robot.x, -0.9 + 0.17, 0.02);
}

TEST(Flashing, GoesThroughTheStockBootloaderOfThe328p) {
  FlashAndDrive("atmega328p", "ATmegaBOOT_168_atmega328.hex");
}

TEST(Flashing, GoesThroughTheStockBootloaderOfThe168) {
  FlashAndDrive("atmega168", "ATmegaBOOT_168_diecimila.hex");
}

TEST(Flashing, NamesAMissingPort) {
  const Scratch scratch;
  const Finished flash = RunToEnd({ProgramPath("punctuate-flash"), "ttyUSB9"}, scratch.Path());
  EXPECT_EQ(flash.status, 2);
  EXPECT_THAT(flash.err, testing::HasSubstr("ttyUSB9 is not a serial port"));
}

}  // namespace
}  // namespace punctuate::arduino
