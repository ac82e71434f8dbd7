#include "tasks/box_push/sonar_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/parallel.h"

namespace punctuate::box_push {
namespace {

constexpr size_t kMostReadings = 5000;
constexpr size_t kPieces = 8;
// Of any one reading.
constexpr double kOutlierChance = 0.001;
// The sizes of a beam, in standard deviations of the camera's noise, and the chance that a target
// in each zone between them is really in the beam. Robots steer along the edge of a beam, so
// coarser zones would bias its width and its miss rate, and a search is quick to exploit both.
constexpr float kBlurs[] = {3, 1.5, 0.5, -0.5, -1.5, -3};
constexpr double kInBeam[] = {0, 0.02, 0.17, 0.5, 0.83, 0.98, 1};

}  // namespace

SonarFit::SonarFit(const Arena& arena, const Sightings& sightings)
    : arena_(arena),
      angle_blur_(static_cast<float>(sightings.heading_noise)),
      surface_blur_(static_cast<float>(1.3 * sightings.position_noise)) {
  std::vector<const Tick*> ticks;
  for (const std::vector<Tick>& episode : sightings.when_sensing) {
    Pose last{HUGE_VALF};
    for (const Tick& tick : episode) {
      // A stalled robot repeats one reading, and the repeats are not independent evidence.
      const Pose& robot = tick.scene.robot;
      const double moved = std::abs(robot.x - last.x) + std::abs(robot.y - last.y) +
                           std::abs(TurnBetween(last.heading, robot.heading)) / 4;
      if (!IsKnown(tick.scene) || moved < 0.015) continue;
      last = robot;
      ticks.push_back(&tick);
    }
  }
  const size_t count = std::min(ticks.size(), kMostReadings);
  for (size_t i = 0; i < count; ++i) {
    const Tick& tick = *ticks[i * ticks.size() / count];
    const auto& [robot, box] = tick.scene;
    const UnitVector facing{std::cos(robot.heading), std::sin(robot.heading)};
    const Pose at{robot.x + arena.robot_half_side * facing.x,
                  robot.y + arena.robot_half_side * facing.y};
    const UnitVector axis{std::cos(box.heading), std::sin(box.heading)};
    const float dx = at.x - box.x;
    const float dy = at.y - box.y;
    readings_.push_back(
        {at,
         facing,
         {dx * axis.x + dy * axis.y, dy * axis.x - dx * axis.y},
         {facing.x * axis.x + facing.y * axis.y, facing.y * axis.x - facing.x * axis.y},
         (tick.box_seen ? 1 : 0) + (tick.wall_seen ? 2 : 0)});
  }
  distances_.resize(readings_.size());
}

float SonarFit::ToBox(const Reading& reading, const Beam& beam) const {
  const float half = arena_.box_half_side + beam.nearer;
  const Pose& from = reading.from_box;
  const UnitVector& facing = reading.facing_from_box;
  const UnitVector& edge = beam.edge;
  const float x = std::clamp(from.x, -half, half) - from.x;
  const float y = std::clamp(from.y, -half, half) - from.y;
  const float aside = facing.x * y - facing.y * x;
  const bool on_y_face =
      x != 0 && y != 0 ? from.x * from.y * aside > 0 : std::abs(from.y) > std::abs(from.x);
  if (std::abs(on_y_face ? facing.y : facing.x) < beam.squareness) return HUGE_VALF;
  if (std::abs(aside) * edge.x <= (facing.x * x + facing.y * y) * edge.y)
    return std::sqrt(x * x + y * y);
  const float side = std::copysign(edge.y, aside);
  const UnitVector ray{facing.x * edge.x - facing.y * side, facing.y * edge.x + facing.x * side};
  const auto crossing = [&](float start, float way, float face) {
    return (face * std::copysign(half, way) - start) / way;
  };
  const float enters = std::max(crossing(from.x, ray.x, -1), crossing(from.y, ray.y, -1));
  const float leaves = std::min(crossing(from.x, ray.x, 1), crossing(from.y, ray.y, 1));
  return enters >= 0 && enters <= leaves ? enters : HUGE_VALF;
}

float SonarFit::ToWall(const Reading& reading, const Beam& beam) const {
  const auto to = [&](float position, float along, float across) {
    const float best =
        along >= beam.edge.x ? 1 : along * beam.edge.x + std::abs(across) * beam.edge.y;
    return best > 0 && along >= beam.squareness ? (arena_.half_side - beam.nearer - position) / best
                                                : HUGE_VALF;
  };
  const auto& [x, y] = reading.facing;
  const Pose& at = reading.at;
  return std::min({to(at.x, x, y), to(-at.x, -x, y), to(at.y, y, x), to(-at.y, -y, x)});
}

void SonarFit::Measure(const Abilities& abilities) {
  const std::pair shape(abilities.beam_width, abilities.steepest_echo);
  if (std::exchange(measured_, shape) == shape) return;
  std::array<Beam, kSizes> beams{};
  for (int size = 0; size < kSizes; ++size) {
    const float angle = std::max(abilities.beam_width / 2 + kBlurs[size] * angle_blur_, 1e-6F);
    beams[size] = {{std::cos(angle), std::sin(angle)},
                   std::cos(abilities.steepest_echo + angle),
                   kBlurs[size] * surface_blur_};
  }
  InParallel(kPieces, [&](size_t piece) {
    const size_t end = (piece + 1) * readings_.size() / kPieces;
    for (size_t i = piece * readings_.size() / kPieces; i < end; ++i) {
      auto& [box, wall] = distances_[i];
      box.fill(HUGE_VALF);
      for (int size = 0; size < kSizes && (size == 0 || box[size - 1] < HUGE_VALF); ++size) {
        box[size] = ToBox(readings_[i], beams[size]);
      }
      for (int size = 0; size < kSizes; ++size) wall[size] = ToWall(readings_[i], beams[size]);
    }
  });
}

SonarFit::Counts SonarFit::Count(const Abilities& abilities) {
  Measure(abilities);
  const auto zone = [](const Distances& distances, float range) {
    int reached = 0;
    for (const float distance : distances) reached += distance <= range ? 1 : 0;
    return reached;
  };
  Counts counts{};
  for (size_t i = 0; i < readings_.size(); ++i) {
    const auto& [box, wall] = distances_[i];
    const int near = box[0] <= abilities.wall_range ? 1 : 0;
    ++counts[(zone(box, abilities.box_range) * 2 + near) * kZones +
             zone(wall, abilities.wall_range)][readings_[i].heard];
  }
  return counts;
}

SonarFit::Outcomes SonarFit::Chances(int situation, const Abilities& abilities) {
  const double in_beam = kInBeam[situation / kZones / 2];
  const double confusion = situation / kZones % 2 == 1 ? abilities.box_as_wall_rate : 0;
  const double mistaken = in_beam * confusion;
  // The chances on the edge are too rough to say anything of a small miss rate.
  const double box =
      std::clamp<double>(1 - abilities.box_miss_rate - confusion, 0.0, in_beam - mistaken);
  const double wall = std::min<double>(1 - abilities.wall_miss_rate, kInBeam[situation % kZones]);
  const double no_box = 1 - box - mistaken;
  return {no_box * (1 - wall), box * (1 - wall), no_box * wall + mistaken, box * wall};
}

double SonarFit::LogLikelihood(const Abilities& abilities) {
  const Counts counts = Count(abilities);
  double total = 0;
  for (int situation = 0; situation < std::ssize(counts); ++situation) {
    const Outcomes chances = Chances(situation, abilities);
    for (size_t heard = 0; heard < chances.size(); ++heard) {
      if (counts[situation][heard] > 0)
        total += counts[situation][heard] * std::log(chances[heard] + kOutlierChance);
    }
  }
  return total;
}

double SonarFit::Misfit(const Abilities& abilities) {
  const Counts counts = Count(abilities);
  double surplus = 0;
  // A robot that has gone blind mostly faces nothing, and hearing nothing there is no evidence.
  double telling = 0;
  for (int situation = 0; situation < std::ssize(counts); ++situation) {
    // On the edge of a beam, anything may be heard.
    const int box = situation / kZones / 2;
    const int wall = situation % kZones;
    if (box % kSizes != 0 || wall % kSizes != 0) continue;
    const Outcomes chances = Chances(situation, abilities);
    const double all = std::accumulate(counts[situation].begin(), counts[situation].end(), 0.0);
    telling += box == 0 && wall == 0 ? all - counts[situation][0] : all;
    for (size_t heard = 0; heard < chances.size(); ++heard) {
      surplus += std::max(counts[situation][heard] - all * chances[heard], 0.0);
    }
  }
  return surplus / std::max(telling, 50.0);
}

}  // namespace punctuate::box_push
