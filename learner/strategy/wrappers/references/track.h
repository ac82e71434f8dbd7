// What rounds of reference individuals say about one robot. See docs/strategies.md.
#pragma once

#include <span>

#include "punctuate/v1/references.pb.h"
#include "punctuate/v1/run.pb.h"

namespace punctuate {

using Tracks = google::protobuf::RepeatedPtrField<v1::ReferenceTrack>;

// Takes in a round's gauges, one for each reference. With `gated`, it may shut or open the gate.
void AddRound(std::span<const double> gauges, bool gated, v1::ReferenceTrack& track);

// How the latest rounds compare the two references that are furthest apart.
v1::Reading::Landscape LandscapeOf(const v1::ReferenceTrack& track);

// The share, from 0 to 1, of the changes in the first reference that last from one round to the
// next, and so are drift and not noise.
double DriftOf(const v1::ReferenceTrack& track);

// The first reference has clearly done better than nothing.
bool IsPositive(const v1::ReferenceTrack& track);

// How well this robot does now, against 1 for the run's robots on average. It is 1 unless the first
// reference is above 0, now and on average.
double LevelOf(const Tracks& tracks, int robot);

// The next round should not wait: the gate is shut, or may be about to.
inline bool IsUrgent(const v1::ReferenceTrack& track) {
  return !track.gate().empty() || track.suspicion() >= 2;
}

// The gate has stayed shut, and more rounds would only spend the budget.
inline bool NeedsRestoring(const v1::ReferenceTrack& track) { return track.failed_rounds() >= 2; }

}  // namespace punctuate
