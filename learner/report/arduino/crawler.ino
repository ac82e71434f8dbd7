uint32_t execution_start = 0;

void setup() {
  for (uint8_t servo = 0; servo < kServoCount; ++servo) SetPulse(servo, kCentrePulses[servo]);
  StartServos();
  execution_start = micros();
}

void loop() {
  for (uint16_t i = 0; i < kChampionCommandCount; ++i) {
    ChampionCommand command;
    memcpy_P(&command, &kChampionCommands[i], sizeof(command));
    while (micros() - execution_start < command.microseconds) continue;
    const int32_t offset = int32_t{command.centidegrees} * kPulsePerDegree[command.servo] / 100;
    SetPulse(command.servo, kCentrePulses[command.servo] + offset);
  }
  while (micros() - execution_start < kChampionMicroseconds) continue;
  execution_start += kChampionMicroseconds;
}
