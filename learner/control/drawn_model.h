#pragma once

#include <span>

#include "core/model/command_path.h"
#include "core/model/corrected_rollout.h"
#include "core/random.h"
#include "learner/control/policy_rollout.h"

namespace punctuate {

// A batch of episodes on a fitted model, each on its own draw from the fit's uncertainty and with
// its own noise. An empty fit means the model as it is.
class DrawnModel {
 public:
  // The first two must outlive it.
  DrawnModel(Dynamics& dynamics, const v1::FittedModel& fitted,
             std::span<const PolicyEpisode> episodes, StepResult starts);

  // What the controllers read now.
  const Rows& inputs() const { return inputs_; }
  absl::Status Step(const Rows& sent, const std::stop_token& stop);
  // In place of Step, where nothing but the command path comes between the ticks: what acts in the
  // tick in which these are sent, and each row's parameters.
  static bool IsPlain(const v1::FittedModel& fitted);
  Rows Acting(const Rows& sent);
  const Rows& parameters() const { return rollout_.parameters(); }

  const StepResult& result() const { return rollout_.result(); }
  const Rows& states() { return rollout_.states(); }

 private:
  // The rows that have one draw.
  struct Group {
    const v1::CorrectedModel* model;
    std::vector<int> rows;
    LivePath path;
  };

  CorrectedRollout::Options OptionsFor(std::span<const PolicyEpisode> episodes) const;
  void AddNoise(const google::protobuf::RepeatedField<double>& sizes, Rows& values);

  const v1::DynamicsDescription& description_;
  const v1::FittedModel& fitted_;
  const v1::CorrectedModel plain_;
  const v1::CorrectedModel& corrected_;
  CorrectedRollout rollout_;
  std::vector<Group> groups_;
  // One for each row.
  std::vector<Random> noise_;
  Rows inputs_;
};

}  // namespace punctuate
