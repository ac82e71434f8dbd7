#pragma once

#include "punctuate/v1/world.pb.h"

namespace punctuate {

inline v1::Quantity& AddMeasurement(v1::WorldDescription& world, const char* name,
                                    const char* unit) {
  v1::Quantity& measurement = *world.add_measurements();
  measurement.set_name(name);
  measurement.set_unit(unit);
  return measurement;
}

// Declares a measurement that is part of the world's behaviour descriptor.
inline v1::Quantity& AddBehaviour(v1::WorldDescription& world, const char* name, const char* unit,
                                  double min, double max) {
  v1::Quantity& measurement = AddMeasurement(world, name, unit);
  measurement.set_min(min);
  measurement.set_max(max);
  measurement.set_behaviour(true);
  return measurement;
}

}  // namespace punctuate
