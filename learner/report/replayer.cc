#include "learner/report/replayer.h"

#include <algorithm>

#include "core/random.h"
#include "core/task_views.h"
#include "learner/report/episodes.h"
#include "learner/report/history.h"
#include "learner/report/stored_task.h"

namespace punctuate::report {
namespace {

absl::StatusOr<v1::Episode> PlayOnce(World& world, const v1::Trial& trial, uint32_t index,
                                     const std::string& robot_state = "") {
  v1::Batch batch;
  batch.set_robot_state(robot_state);
  v1::Trial& once = *batch.add_trials() = trial;
  once.set_first_episode(index);
  once.set_episodes(1);
  once.set_want_trace(true);
  v1::Episode episode;
  const auto keep = [&](const v1::Event& event) {
    if (event.has_episode()) episode = event.episode();
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(world.Run(batch, keep, {}));
  return episode;
}

v1::Track TrackOf(const v1::Episode& episode) {
  const auto& values = episode.trace().values();
  v1::Track track;
  track.set_values(values.data(), values.size() * sizeof(float));
  track.set_score(episode.score());
  return track;
}

}  // namespace

Replayer::Replayer(RunFile& file, const RunHeader& header, const v1::Checkpoint& checkpoint)
    : file_(file), header_(header), checkpoint_(checkpoint), task_(TaskOf(header)) {
  if (task_ && header.experiment.model().empty() && task_->MakeDynamics() == nullptr) {
    model_ = task_->MakeModel(header.robot.simulated());
  }
}

absl::StatusOr<v1::Replay> Replayer::Replay(uint64_t trial_id, uint32_t index) {
  v1::Replay replay;
  replay.set_trial(trial_id);
  replay.set_episode(index);
  ASSIGN_OR_RETURN(const std::optional<v1::Trial> trial, FindTrial(file_, trial_id));
  ASSIGN_OR_RETURN(std::optional<v1::Episode> episode, FindEpisode(file_, trial_id, index));
  if (trial) replay.set_episodes(trial->episodes());
  if (!trial || !episode) {
    replay.set_note("The run holds no such episode.");
    return replay;
  }
  if (episode->trace().values().empty()) {
    ASSIGN_OR_RETURN(episode, Recompute(*trial, *episode));
    if (!episode) {
      replay.set_note("The robot gave no trace of this episode.");
      return replay;
    }
    replay.set_recomputed(true);
  }
  *replay.mutable_robot() = TrackOf(*episode);
  if (const absl::Status status = Predict(*trial, *episode, replay); !status.ok()) {
    replay.set_note(absl::StrCat("There is no prediction: ", status.message(), "."));
  }
  return replay;
}

absl::StatusOr<std::optional<v1::Episode>> Replayer::Recompute(v1::Trial trial,
                                                               const v1::Episode& episode) {
  if (!task_ || !header_.robot.simulated() || header_.robot.trace_channels().empty()) {
    return std::nullopt;
  }
  ASSIGN_OR_RETURN(const auto before, FindEpisodeBefore(file_, episode));
  trial.set_skip_restore(!episode.restored());
  const auto again = PlayOnce(*task_->MakeSimulatedRobot(), trial, episode.index(),
                              before ? before->robot_state() : "");
  // Another simulator, or another release of this one, may have run it.
  const bool same = again.ok() && again->score() == episode.score() &&
                    std::ranges::equal(again->measurements(), episode.measurements());
  return same ? std::optional(*again) : std::nullopt;
}

absl::Status Replayer::Predict(v1::Trial trial, const v1::Episode& episode, v1::Replay& replay) {
  if (!model_ && header_.robot.encoding().has_policy()) {
    return absl::UnavailableError("a model given as Dynamics keeps no traces");
  }
  if (!model_) return absl::UnavailableError("the model is outside Punctuate");
  *trial.mutable_start() = episode.start();
  if (trial.start().empty() && task_->views() != nullptr) {
    const auto start = task_->views()->StartOf(episode.trace());
    if (!start) return absl::NotFoundError("the trace does not show the start");
    trial.mutable_start()->Assign(start->begin(), start->end());
  }
  // With the robot's own seed, the model would know a simulated robot's noise beforehand.
  trial.set_seed(Derive(trial.seed(), "prediction"));
  trial.clear_restore();
  ASSIGN_OR_RETURN(const v1::Episode modelled, PlayOnce(*model_, trial, episode.index()));
  *replay.mutable_modelled() = TrackOf(modelled);

  ASSIGN_OR_RETURN(const auto fit, FitAtTrial(file_, checkpoint_, trial.id()));
  if (!fit) return absl::OkStatus();
  const std::vector<double> parameters = ParametersOf(fit->champion(), model_->Describe());
  if (parameters.empty()) return absl::OkStatus();
  trial.mutable_parameters()->Assign(parameters.begin(), parameters.end());
  replay.set_fitted_after(fit->trials());
  ASSIGN_OR_RETURN(const v1::Episode fitted, PlayOnce(*model_, trial, episode.index()));
  *replay.mutable_fitted() = TrackOf(fitted);
  return absl::OkStatus();
}

}  // namespace punctuate::report
