#include "tasks/box_push/rigid_simulator.h"

#include <algorithm>

#include "tasks/box_push/pilot.h"
#include "tasks/box_push/rigid_arena.h"

namespace punctuate::box_push {
namespace {

constexpr float kSteepestEcho = 0.9F;
constexpr float kBoxTakenForWall = 0.1F;
constexpr float kLeastWallFriction = 0.4F;

Tick SenseRigidArena(const Arena& arena, const RigidArena& bodies, const Abilities& abilities,
                     Random& random) {
  const auto heard = [&](const std::optional<float>& echo, float range, double miss_rate) {
    return echo && *echo <= range && !random.Chance(miss_rate);
  };
  const RigidArena::Echoes echoes =
      bodies.Ping(abilities.beam_width, std::min(abilities.steepest_echo, kSteepestEcho));
  Tick tick{.scene = bodies.scene()};
  tick.section = arena.SectionOf(tick.scene.robot);
  tick.box_seen = heard(echoes.box, abilities.box_range, abilities.box_miss_rate);
  tick.wall_seen = heard(echoes.wall, abilities.wall_range, abilities.wall_miss_rate);
  if (heard(echoes.box, abilities.wall_range,
            1 - std::max(abilities.box_as_wall_rate, kBoxTakenForWall))) {
    tick.box_seen = false;
    tick.wall_seen = true;
  }
  return tick;
}

Play PlayRigidArena(const Arena& arena, const Job& job) {
  const Plan& plan = *job.plan;
  const Abilities& abilities = *job.abilities;
  Random random(job.seed);
  Play play;
  play.start = plan.start ? *plan.start : arena.Place(random);
  RigidArena bodies(arena, play.start,
                    {.push_friction = abilities.push_friction,
                     .wall_friction = std::max(arena.wall_friction, kLeastWallFriction)});
  std::optional<Pilot> pilot;
  if (plan.policy != nullptr) pilot.emplace(arena, *plan.policy);
  Motion lagging;
  Verdict verdict = Verdict::kPlaying;
  while (play.ticks < plan.ticks && verdict == Verdict::kPlaying) {
    Tick tick = SenseRigidArena(arena, bodies, abilities, random);
    if (pilot) {
      pilot->Decide(SeeThroughCamera(arena.sight, tick.scene, random), tick.box_seen,
                    tick.wall_seen);
      tick.action = pilot->Due();
    } else if (plan.script.empty()) {
      tick.action = plan.rules.Decide(tick.section, tick.box_seen, tick.wall_seen);
    } else {
      tick.action = static_cast<Action>(plan.script[play.ticks]);
    }
    play.Record(arena, tick, plan.want_trace);
    const auto speed = static_cast<float>(lagging.speed + lagging.speed_noise * random.Normal());
    const auto turn = static_cast<float>(lagging.turn_rate + lagging.turn_noise * random.Normal());
    bodies.Drive(speed, turn, kTickSeconds);
    lagging = abilities.motions[static_cast<int>(tick.action)];
    play.end = bodies.scene();
    verdict = arena.Judge(play.end.box);
  }
  play.completed = verdict == Verdict::kCompleted;
  return play;
}

}  // namespace

std::optional<Scene> SeeThroughCamera(const Sight& sight, const Scene& scene, Random& random) {
  if (random.Chance(sight.dropout_rate)) return {};
  const auto blur = [&](float value, float noise) {
    return value + noise * static_cast<float>(random.Normal());
  };
  const auto see = [&](const Pose& pose) {
    return Pose{blur(pose.x, sight.position_noise), blur(pose.y, sight.position_noise),
                blur(pose.heading, sight.heading_noise)};
  };
  return Scene{see(scene.robot), see(scene.box)};
}

void RunRigidBodies(const Arena& arena, std::span<const Job> jobs, std::span<Play> plays,
                    std::atomic<size_t>& next_job) {
  for (size_t index = 0; (index = next_job++) < jobs.size();) {
    plays[index] = PlayRigidArena(arena, jobs[index]);
  }
}

}  // namespace punctuate::box_push
