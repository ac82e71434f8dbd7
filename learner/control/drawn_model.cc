#include "learner/control/drawn_model.h"

#include <algorithm>
#include <map>
#include <numbers>

#include "core/model/term_residual.h"

namespace punctuate {
namespace {

v1::CorrectedModel AsGiven(const v1::DynamicsDescription& model) {
  v1::CorrectedModel plain;
  for (const v1::Quantity& parameter : model.parameters()) plain.add_parameters(parameter.value());
  *plain.mutable_path() = DirectPath(model);
  return plain;
}

const v1::CorrectedModel& DrawOf(const v1::FittedModel& fitted, const v1::CorrectedModel& otherwise,
                                 const PolicyEpisode& episode) {
  if (fitted.draws().empty()) return otherwise;
  return fitted.draws(static_cast<int>(episode.draw % fitted.draws_size()));
}

}  // namespace

DrawnModel::DrawnModel(Dynamics& dynamics, const v1::FittedModel& fitted,
                       std::span<const PolicyEpisode> episodes, StepResult starts)
    : description_(dynamics.Describe()),
      fitted_(fitted),
      plain_(AsGiven(description_)),
      corrected_(fitted.has_corrected() ? fitted.corrected() : plain_),
      rollout_(dynamics, corrected_, std::move(starts.states), OptionsFor(episodes)),
      inputs_(std::move(starts.inputs)) {
  std::map<const v1::CorrectedModel*, std::vector<int>> rows;
  for (int row = 0; row < std::ssize(episodes); ++row) {
    rows[&DrawOf(fitted, corrected_, episodes[row])].push_back(row);
    noise_.emplace_back(Derive(episodes[row].seed, 1));
  }
  for (const auto& [model, own] : rows) {
    groups_.push_back({model, own, {description_, model->path(), static_cast<int>(own.size())}});
  }
  AddNoise(fitted_.input_noise(), inputs_);
}

CorrectedRollout::Options DrawnModel::OptionsFor(std::span<const PolicyEpisode> episodes) const {
  CorrectedRollout::Options options{
      .parameters = Rows(episodes.size(), corrected_.parameters_size()), .control = true};
  for (const PolicyEpisode& episode : episodes) {
    const auto& drawn = DrawOf(fitted_, corrected_, episode).parameters();
    std::copy_n(episode.parameters.empty() ? drawn.data() : episode.parameters.data(), drawn.size(),
                options.parameters.row(std::ssize(options.draws)).begin());
    options.draws.push_back(episode.draw);
  }
  return options;
}

void DrawnModel::AddNoise(const google::protobuf::RepeatedField<double>& sizes, Rows& values) {
  // Uniform, which is far quicker to draw than normal noise.
  for (int row = 0; row < values.rows() && sizes.size() == values.cols(); ++row) {
    for (int i = 0; i < sizes.size(); ++i) {
      values(row, i) += sizes[i] * noise_[row].Uniform(-std::numbers::sqrt3, std::numbers::sqrt3);
    }
  }
}

bool DrawnModel::IsPlain(const v1::FittedModel& fitted) {
  // Terms come only with disturbances.
  return fitted.disturbances().empty() && !fitted.corrected().has_residual();
}

Rows DrawnModel::Acting(const Rows& sent) {
  Rows acting(sent.rows(), sent.cols());
  for (Group& group : groups_) {
    acting(group.rows, Eigen::all) = group.path.Next(sent(group.rows, Eigen::all));
  }
  return acting;
}

absl::Status DrawnModel::Step(const Rows& sent, const std::stop_token& stop) {
  Rows acting(sent.rows(), sent.cols());
  Rows offsets;
  if (!fitted_.disturbances().empty()) offsets.setZero(sent.rows(), states().cols());
  for (Group& group : groups_) {
    TermResidual::Commands commands{.before = group.path.timed()};
    commands.acting = group.path.Next(sent(group.rows, Eigen::all));
    commands.timed = group.path.timed();
    acting(group.rows, Eigen::all) = commands.acting;
    if (group.model->terms().terms().empty()) continue;
    offsets(group.rows, Eigen::all) = TermResidual(description_, group.model->terms())
                                          .Offsets(states()(group.rows, Eigen::all), commands);
  }
  AddNoise(fitted_.disturbances(), offsets);
  RETURN_IF_ERROR(rollout_.Step(acting, stop, std::move(offsets)));
  if (result().inputs.cols() != inputs_.cols())
    return BadInput("the model's inputs change in number");
  inputs_ = result().inputs;
  AddNoise(fitted_.input_noise(), inputs_);
  return absl::OkStatus();
}

}  // namespace punctuate
