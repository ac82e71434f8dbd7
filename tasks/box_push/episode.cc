#include "tasks/box_push/episode.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <bitset>
#include <cmath>
#include <limits>
#include <set>

#include "core/measurement.h"
#include "tasks/box_push/pilot.h"

namespace punctuate::box_push {
namespace {

constexpr std::pair<const char*, const char*> kTraceChannels[] = {
    {"time", "s since the episode began, robot's clock"},
    {"robot_x", "m, arena frame"},
    {"robot_y", "m, arena frame"},
    {"robot_heading", "rad, arena frame"},
    {"box_x", "m, arena frame"},
    {"box_y", "m, arena frame"},
    {"box_heading", "rad, arena frame"},
    {"section", "0 to 8, in reading order"},
    {"box_seen", "0 or 1"},
    {"wall_seen", "0 or 1"},
    {"action", "0 forward, 1 left, 2 right"},
};

// A section's seven bits have 128 settings, and far fewer behaviours.
v1::Gene SectionGene(int section) {
  v1::Gene gene;
  for (int rule = 0; rule < 6; ++rule) gene.add_positions(section * 6 + rule);
  gene.add_positions(kSections * 6 + section);
  std::set<std::array<Action, 4>> behaviours;
  for (int setting = 0; setting < 1 << 7; ++setting) {
    const std::string allele = std::bitset<7>(setting).to_string();
    std::string bits(kControllerBits, '0');
    for (int i = 0; i < 7; ++i) bits[gene.positions(i)] = allele[i];
    const Rules rules = RulesFromText(bits.c_str());
    std::array<Action, 4> behaviour{};
    for (int seen = 0; seen < 4; ++seen) {
      behaviour[seen] = rules.Decide(section, (seen & 1) != 0, (seen & 2) != 0);
    }
    if (behaviours.insert(behaviour).second) gene.add_alleles(allele);
  }
  return gene;
}

Scene ReadStart(const v1::Trial& trial) {
  const auto value = [&](int at) { return static_cast<float>(trial.start(at)); };
  return {{value(0), value(1), value(2)}, {value(3), value(4), value(5)}};
}

// Almost no random network completes an episode, so a search needs credit for part of the way: for
// reaching the box, and for bringing it nearer to the goal. Later, failures are too rare to learn
// from, so a completion counts for more if it had room and time to spare.
double ShapedScore(const Arena& arena, const Play& play) {
  if (play.completed) {
    const double time = static_cast<double>(play.ticks) / arena.episode_ticks;
    const double leeway = std::min(arena.reach_limit - arena.Reach(play.end.box), arena.half_side);
    return 1 + 0.7 * leeway / (leeway + 0.4 * arena.box_half_side) - 0.3 * time * time;
  }
  const double progress = arena.DistanceToGoal(play.start.box) - arena.DistanceToGoal(play.end.box);
  return (progress - 0.25 * arena.DistanceToBox(play.end.robot, play.end.box)) / arena.half_side;
}

}  // namespace

v1::WorldDescription DescribeTask(const Arena& arena) {
  v1::WorldDescription description;
  description.set_task(kTaskName);
  v1::Encoding& encoding = *description.mutable_encoding();
  if (arena.networks) {
    *encoding.mutable_policy() = NetworkEncoding();
    AddMeasurement(description, "passed_limit", "1 if the box broke the wall clearance");
  } else {
    encoding.set_bits(kControllerBits);
    for (int section = 0; section < kSections; ++section)
      *encoding.add_genes() = SectionGene(section);
  }
  const Goal& goal = arena.goal;
  description.set_rules(
      absl::StrFormat("half sides %g %g %g, limit %g, goal %g %g %g %g %d %g, start %g, %d ticks",
                      arena.half_side, arena.box_half_side, arena.robot_half_side,
                      arena.reach_limit, goal.left, goal.right, goal.bottom, goal.top,
                      goal.mirrored, goal.reach, arena.start_half_side, arena.episode_ticks));
  if (arena.networks) absl::StrAppend(description.mutable_rules(), ", delay ", arena.sight.delay);
  description.set_episodes_per_fitness(kEpisodesPerFitness);
  description.set_binary_score(true);
  AddBehaviour(description, "forward_share", "share of ticks", 0, 1);
  AddBehaviour(description, "right_share", "share of ticks", 0, 1);
  AddBehaviour(description, "near_box_share", "share of ticks", 0, 1);
  AddBehaviour(description, "box_travel", "m, from start to end", 0, arena.half_side)
      .set_gauge(true);
  AddBehaviour(description, "goal_progress", "m closer to the goal", -arena.half_side / 3,
               arena.half_side / 3);
  if (arena.networks) {
    AddMeasurement(description, "shaped_score",
                   "the score, with credit for progress and for room to spare")
        .set_shaped_score(true);
  }
  for (const auto& [name, unit] : kTraceChannels) {
    v1::Quantity& channel = *description.add_trace_channels();
    channel.set_name(name);
    channel.set_unit(unit);
  }
  return description;
}

std::array<double, 6> StartValues(const Scene& scene) {
  const auto& [robot, box] = scene;
  return {robot.x, robot.y, robot.heading, box.x, box.y, box.heading};
}

absl::Status CheckPlayable(const Arena& arena, const v1::Trial& trial) {
  if (arena.networks && trial.script().empty()) {
    RETURN_IF_ERROR(CheckNetwork(trial.controller().policy()));
  }
  if (trial.start().empty()) return absl::OkStatus();
  const Scene scene = ReadStart(trial);
  // A start may come from a camera, so a little overlap is allowed.
  const float slack = (1 - 0.8F) * arena.robot_half_side;
  const float robot_reach = std::max(std::abs(scene.robot.x), std::abs(scene.robot.y));
  if (std::max(robot_reach + arena.robot_half_side, arena.Reach(scene.box)) >
          arena.half_side + slack ||
      arena.DistanceToBox(scene.robot, scene.box) < arena.robot_half_side - slack) {
    return BadInput("the start has the robot in the box, or one of them in a wall");
  }
  return absl::OkStatus();
}

int TicksOf(const Arena& arena, const v1::Trial& trial) {
  const int ticks = trial.seconds() == 0
                        ? arena.episode_ticks
                        : static_cast<int>(std::lround(trial.seconds() / kTickSeconds));
  return trial.script().empty() ? ticks : std::min(ticks, trial.script_size());
}

Plan MakePlan(const Arena& arena, const v1::Trial& trial) {
  Plan plan{.script = {trial.script().data(), static_cast<size_t>(trial.script_size())},
            .ticks = TicksOf(arena, trial),
            .want_trace = trial.want_trace(),
            .want_end_headings = trial.want_trace() || arena.goal.IsWall() || arena.networks};
  if (!trial.start().empty()) plan.start = ReadStart(trial);
  if (!plan.script.empty()) return plan;
  if (arena.networks) {
    plan.policy = &trial.controller().policy();
    plan.network = MakeNetwork(*plan.policy);
  } else {
    plan.rules = RulesFromText(trial.controller().bits().data());
  }
  return plan;
}

void Score(const Arena& arena, const Play& play, v1::Episode* episode) {
  episode->set_outcome(v1::Episode::SCORED);
  episode->set_score(play.completed ? 1 : 0);
  episode->set_steps(play.ticks);
  const double share = 1.0 / std::max(play.ticks, 1);
  const double dx = play.end.box.x - play.start.box.x;
  const double dy = play.end.box.y - play.start.box.y;
  episode->clear_measurements();
  if (arena.networks) {
    episode->add_measurements(arena.Judge(play.end.box) == Verdict::kFailed ? 1 : 0);
  }
  for (const double value :
       {play.forward_ticks * share, play.right_ticks * share, play.near_box_ticks * share,
        std::sqrt(dx * dx + dy * dy),
        double{arena.DistanceToGoal(play.start.box) - arena.DistanceToGoal(play.end.box)}}) {
    episode->add_measurements(value);
  }
  if (arena.networks) episode->add_measurements(ShapedScore(arena, play));
}

void SetStart(const Play& play, v1::Episode* episode) {
  const std::array start = StartValues(play.start);
  episode->mutable_start()->Assign(start.begin(), start.end());
}

void SetTrace(const Play& play, v1::Episode* episode) {
  episode->clear_trace();
  if (play.trace.empty()) return;
  v1::Trace& trace = *episode->mutable_trace();
  for (int i = 0; i < std::ssize(play.trace); ++i) AppendRow(i, play.trace[i], &trace);
  // The last row has the final poses, and no decision.
  AppendRow(static_cast<int>(play.trace.size()), {.scene = play.end}, &trace);
  std::fill_n(trace.mutable_values()->end() - 4, 4, std::numeric_limits<float>::quiet_NaN());
}

std::vector<Tick> ReadTicks(const v1::Trace& trace) {
  constexpr int kColumns = std::size(kTraceChannels);
  std::vector<Tick> ticks;
  if (trace.values_size() % kColumns != 0) return {};
  for (int first = 0; first + kColumns < trace.values_size(); first += kColumns) {
    const float* row = trace.values().data() + first;
    if (row[10] != 0 && row[10] != 1 && row[10] != 2) return {};
    ticks.push_back({.scene = {{row[1], row[2], row[3]}, {row[4], row[5], row[6]}},
                     .section = row[7] >= 0 && row[7] < kSections ? static_cast<int>(row[7]) : 0,
                     .box_seen = row[8] == 1,
                     .wall_seen = row[9] == 1,
                     .action = static_cast<Action>(static_cast<int>(row[10]))});
  }
  return ticks;
}

void AppendRow(int index, const Tick& tick, v1::Trace* trace) {
  const auto& [robot, box] = tick.scene;
  const float row[std::size(kTraceChannels)] = {static_cast<float>(index) * kTickSeconds,
                                                robot.x,
                                                robot.y,
                                                robot.heading,
                                                box.x,
                                                box.y,
                                                box.heading,
                                                static_cast<float>(tick.section),
                                                tick.box_seen ? 1.0F : 0.0F,
                                                tick.wall_seen ? 1.0F : 0.0F,
                                                static_cast<float>(tick.action)};
  trace->mutable_values()->Add(std::begin(row), std::end(row));
}

}  // namespace punctuate::box_push
