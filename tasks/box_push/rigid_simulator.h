#pragma once

#include "tasks/box_push/kernel.h"

namespace punctuate::box_push {

// The physics gaps: RunKernel's contract, in Box2D. Whatever the options say, the robot acts one
// tick late, walls have friction, slanted surfaces give no echo, and a near box is sometimes taken
// for a wall.
void RunRigidBodies(const Arena& arena, std::span<const Job> jobs, std::span<Play> plays,
                    std::atomic<size_t>& next_job);

// What its camera gives a controller. Empty for a lost frame.
std::optional<Scene> SeeThroughCamera(const Sight& sight, const Scene& scene, Random& random);

}  // namespace punctuate::box_push
