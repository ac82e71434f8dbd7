#include "tasks/crawler/simulated_robot.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/random.h"
#include "tasks/crawler/episode.h"
#include "tasks/crawler/play.h"
#include "tasks/crawler/stuck.h"

namespace punctuate::crawler {
namespace {

// How far from +x a person may leave the robot's heading, in radians.
constexpr double kPlacingError = 0.15;

v1::WorldDescription DescribeRobot(const v1::Crawler& rules, const Gap& gap) {
  v1::WorldDescription description = DescribeTask(rules);
  description.set_name("simulated robot, gap " + gap.name);
  description.set_simulated(true);
  description.set_has_state(true);
  description.set_keeps_position(true);
  return description;
}

class SimulatedRobot : public EpisodeWorld {
 public:
  SimulatedRobot(const v1::Crawler& rules, std::shared_ptr<const Body> body, const Gap& gap)
      : EpisodeWorld(DescribeRobot(rules, gap), LimitsOf(rules, /*is_model=*/false)),
        rules_(rules),
        body_(std::move(body)),
        mouse_noise_(gap.mouse_noise),
        physics_(*body_, rules.robot(), gap.room),
        fresh_(Save()) {}

 private:
  absl::Status PlayEpisode(const EpisodeRequest& request, v1::Episode* episode) override {
    // Every episode starts from the saved state, so that a resumed one is no different.
    RETURN_IF_ERROR(Load(request.robot_state->empty() ? fresh_ : *request.robot_state));
    const Schedule schedule = ScheduleOf(rules_, *request.trial);
    Random random(request.seed);
    const bool needs_relocating = upset_ || progress_.IsStuck(rules_.stuck());
    episode->set_restored(request.restore || (needs_relocating && !request.trial->skip_restore()));
    if (episode->restored()) {
      physics_.Place({.heading = random.Uniform(-kPlacingError, kPlacingError)});
      progress_ = {};
    }
    std::optional<Travel> measured = Play(schedule, request.trial->want_trace(), physics_, episode);
    upset_ = !measured || physics_.IsOverturned();
    if (measured) {
      measured->forward += mouse_noise_ * random.Normal();
      measured->left += mouse_noise_ * random.Normal();
      progress_.Note(rules_.stuck(), schedule, physics_.travel(), *measured);
    } else {
      // A state that has blown up cannot be saved.
      physics_.Place({});
    }
    ScorePlay(schedule, measured, episode);
    if (episode->restored()) {
      episode->set_robot_seconds(episode->robot_seconds() + rules_.relocation_time());
    }
    episode->set_robot_state(Save());
    return absl::OkStatus();
  }

  std::string Save() const {
    std::vector<double> values = {upset_ ? 1.0 : 0.0, progress_.forward, progress_.best_speed,
                                  static_cast<double>(progress_.poor_in_a_row)};
    for (const double value : physics_.State()) values.push_back(value);
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
  }

  absl::Status Load(const std::string& state) {
    std::vector<double> values(fresh_.size() / sizeof(double));
    std::memcpy(values.data(), state.data(), std::min(state.size(), fresh_.size()));
    if (state.size() != fresh_.size() ||
        !std::ranges::all_of(values, [](double value) { return std::abs(value) < 1e9; })) {
      return BadInput("the robot_state did not come from this kind of robot");
    }
    upset_ = values[0] != 0;
    progress_ = {values[1], values[2], static_cast<uint32_t>(std::abs(values[3]))};
    physics_.Restore(std::span(values).subspan(4));
    return absl::OkStatus();
  }

  const v1::Crawler rules_;
  const std::shared_ptr<const Body> body_;
  const double mouse_noise_;
  Physics physics_;
  Progress progress_;
  // Overturned or blown up, which a person would not leave as it is.
  bool upset_ = false;
  const std::string fresh_;
};

}  // namespace

std::unique_ptr<World> MakeSimulatedRobot(const v1::Crawler& rules,
                                          std::shared_ptr<const Body> body, const Gap& gap) {
  return std::make_unique<SimulatedRobot>(rules, std::move(body), gap);
}

}  // namespace punctuate::crawler
