#include "learner/remote/conformance/dynamics_rules.h"

#include <algorithm>
#include <numeric>

#include "core/random.h"
#include "learner/remote/remote_dynamics.h"

namespace punctuate {
namespace {

// Unlike any likely count of channels, so that a transposed array is noticed.
constexpr int kCheckedRows = 37;
constexpr int kCheckedTicks = 4;

// Vector and scalar arithmetic may round differently.
absl::Status DemandSame(const Rows& a, const Rows& b, absl::string_view otherwise) {
  const bool same =
      a.size() == b.size() && ((a - b).array().abs() <= 1e-6 * a.array().abs() + 1e-9 ||
                               a.array() == b.array() || (a.array().isNaN() && b.array().isNaN()))
                                  .all();
  return same ? absl::OkStatus() : absl::DataLossError(otherwise);
}

class DynamicsRules {
 public:
  DynamicsRules(Dynamics& dynamics, std::stop_token stop)
      : dynamics_(dynamics), model_(dynamics.Describe()), stop_(std::move(stop)) {}

  // Makes the batch that the other rules use.
  absl::Status Steps() {
    batch_ = {.parameter_sets = Rows(2, model_.parameters_size()),
              .sets = std::vector<uint32_t>(kCheckedRows),
              .ticks = 0,
              .want_measured = true};
    for (int i = 0; i < model_.parameters_size(); ++i) {
      const v1::Quantity& parameter = model_.parameters(i);
      batch_.parameter_sets(0, i) = parameter.value();
      batch_.parameter_sets(1, i) =
          std::lerp(parameter.value(), random_.Uniform(parameter.min(), parameter.max()), 0.3);
    }
    batch_.states = Draw(model_.state(), kCheckedRows, 0.2);
    if (model_.ticks() > 0) {
      ASSIGN_OR_RETURN(batch_.states, Starts(0));
    }
    batch_.ticks = kCheckedTicks;
    batch_.commands = Draw(model_.commands(), kCheckedRows * kCheckedTicks, 1);
    ASSIGN_OR_RETURN(first_, dynamics_.Step(batch_, stop_));
    if (!first_.states.allFinite() || !first_.measured.allFinite()) {
      return absl::DataLossError("with its own parameters, it gave a value that is not finite");
    }
    for (int row = 0; row < kCheckedRows; ++row) batch_.sets[row] = row % 2;
    ASSIGN_OR_RETURN(first_, dynamics_.Step(batch_, stop_));
    return absl::OkStatus();
  }

  absl::Status IsPure() {
    ASSIGN_OR_RETURN(const StepResult again, dynamics_.Step(batch_, stop_));
    return DemandSame(
        first_.measured, again.measured,
        "the same request gave another result; a step may not draw noise or keep state");
  }

  absl::Status HasIndependentRows() {
    for (const std::vector<uint32_t>& rows : {std::vector<uint32_t>{5}, {8, 3, 3}}) {
      StepBatch part = batch_;
      part.states = batch_.states(rows, Eigen::all);
      part.sequences = rows;
      part.sets.clear();
      for (const uint32_t row : rows) part.sets.push_back(batch_.sets[row]);
      ASSIGN_OR_RETURN(const StepResult result, dynamics_.Step(part, stop_));
      RETURN_IF_ERROR(DemandSame(first_.states(rows, Eigen::all), result.states,
                                 "a row's result changed with the other rows of its batch"));
    }
    return absl::OkStatus();
  }

  absl::Status TicksAlike() {
    StepBatch single = FirstTick();
    for (int tick = 0; tick < kCheckedTicks; ++tick) {
      single.commands = batch_.commands.middleRows(tick * kCheckedRows, kCheckedRows);
      ASSIGN_OR_RETURN(const StepResult result, dynamics_.Step(single, stop_));
      RETURN_IF_ERROR(DemandSame(first_.measured.middleRows(tick * kCheckedRows, 2 * kCheckedRows),
                                 result.measured, "one tick at a time gave another result"));
      single.states = result.states;
    }
    return absl::OkStatus();
  }

  absl::Status AddsOffsets() {
    StepBatch single = FirstTick();
    ASSIGN_OR_RETURN(const StepResult plain, dynamics_.Step(single, stop_));
    single.offsets = Rows::NullaryExpr(kCheckedRows, model_.state_size(),
                                       [&] { return 1e-3 * random_.Normal(); });
    ASSIGN_OR_RETURN(const StepResult moved, dynamics_.Step(single, stop_));
    return DemandSame(plain.states + single.offsets, moved.states, "they were not");
  }

  absl::Status PlaysEpisodes() {
    ASSIGN_OR_RETURN(const Rows starts, Starts(1));
    RETURN_IF_ERROR(DemandSame(batch_.states.bottomRows(kCheckedRows - 1),
                               starts.topRows(kCheckedRows - 1), "a seed gave another start"));
    StepBatch single = FirstTick();
    single.want_control = true;
    ASSIGN_OR_RETURN(const StepResult result, dynamics_.Step(single, stop_));
    if (result.inputs.allFinite() && result.rewards.allFinite()) return absl::OkStatus();
    return absl::DataLossError("an input or a reward is not finite");
  }

  absl::Status PlaysAhead() {
    StepBatch whole = batch_;
    whole.want_control = true;
    ASSIGN_OR_RETURN(const StepResult ahead, dynamics_.Step(whole, stop_));
    StepBatch single = FirstTick();
    single.want_control = true;
    for (int tick = 0; tick < kCheckedTicks; ++tick) {
      const auto part = [&](const Rows& all) -> Rows {
        return all.middleRows(tick * kCheckedRows, kCheckedRows);
      };
      single.commands = part(batch_.commands);
      ASSIGN_OR_RETURN(const StepResult result, dynamics_.Step(single, stop_));
      RETURN_IF_ERROR(DemandSame(part(ahead.path), result.states, "the states differ"));
      RETURN_IF_ERROR(DemandSame(part(ahead.rewards), result.rewards, "the rewards differ"));
      RETURN_IF_ERROR(DemandSame(part(ahead.done), result.done, "the endings differ"));
      single.states = result.states;
    }
    return absl::OkStatus();
  }

  absl::Status RefusesBadRequest() {
    StepBatch bad = batch_;
    bad.states.conservativeResize(kCheckedRows - 1, Eigen::NoChange);
    const absl::Status answer = dynamics_.Step(bad, stop_).status();
    // The client's own refusal of a reply has the same code.
    if (absl::IsInvalidArgument(answer) &&
        answer.message().find("its reply has") == std::string::npos) {
      return IsPure();
    }
    return absl::DataLossError(absl::StrCat("it answered ", answer.ToString()));
  }

 private:
  // Within the limits, or within `width` of 0 where there are none.
  Rows Draw(const google::protobuf::RepeatedPtrField<v1::Channel>& channels, int rows,
            double width) {
    return Rows::NullaryExpr(rows, channels.size(), [&](Eigen::Index, Eigen::Index column) {
      const v1::Channel& channel = channels[static_cast<int>(column)];
      const double share = width * random_.Uniform(-1, 1);
      if (!channel.has_limits()) return share;
      const double low = channel.limits().low();
      const double high = channel.limits().high();
      return std::isfinite(high - low) ? std::lerp(low, high, (share + 1) / 2)
                                       : std::clamp(share, low, high);
    });
  }

  absl::StatusOr<Rows> Starts(uint64_t first_seed) {
    StepBatch seeded{
        batch_.parameter_sets, batch_.sets, {}, std::vector<uint64_t>(kCheckedRows), 0};
    std::iota(seeded.seeds.begin(), seeded.seeds.end(), first_seed);
    ASSIGN_OR_RETURN(StepResult result, dynamics_.Step(seeded, stop_));
    return std::move(result.states);
  }

  StepBatch FirstTick() const {
    StepBatch single = batch_;
    single.ticks = 1;
    single.commands = batch_.commands.topRows(kCheckedRows);
    return single;
  }

  Dynamics& dynamics_;
  const v1::DynamicsDescription& model_;
  const std::stop_token stop_;
  Random random_{1};
  StepBatch batch_;
  StepResult first_;
};

struct DynamicsRule {
  const char* name;
  const char* demand;
  absl::Status (DynamicsRules::*check)();
};

// The others need the first to be kept.
constexpr DynamicsRule kDynamicsRules[] = {
    {"step", "Step gives a finite state for each row", &DynamicsRules::Steps},
    {"pure", "A request gives the same result again", &DynamicsRules::IsPure},
    {"rows", "A row depends on no other, and has its own parameters",
     &DynamicsRules::HasIndependentRows},
    {"ticks", "Many ticks in one request are the same as one at a time",
     &DynamicsRules::TicksAlike},
    {"offsets", "Offsets are added to the next state", &DynamicsRules::AddsOffsets},
    {"episodes", "A seed fixes a start, and a tick has inputs and a reward",
     &DynamicsRules::PlaysEpisodes},
    {"ahead", "Many ticks of an episode in one request are the same as one at a time",
     &DynamicsRules::PlaysAhead},
    {"bad_request", "Arrays of the wrong size are refused", &DynamicsRules::RefusesBadRequest},
};

}  // namespace

absl::Status CheckDynamicsRules(const Endpoint& endpoint,
                                const std::function<void(const Verdict&)>& report,
                                const std::stop_token& stop) {
  ASSIGN_OR_RETURN(const v1::DynamicsDescription model, DescribeDynamics(endpoint, stop));
  const auto judge = [&](const char* rule, const char* demand, const absl::Status& status) {
    report({rule, demand, status.ok() ? Verdict::Kind::kKept : Verdict::Kind::kBroken,
            std::string(status.message())});
    return status.ok();
  };
  if (!judge("describe", "Describe gives a valid description", CheckDescription(model))) {
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const auto dynamics, ConnectToDynamics({&endpoint, 1}, stop));
  DynamicsRules rules(*dynamics, stop);
  for (const DynamicsRule& rule : kDynamicsRules) {
    if (rule.check == &DynamicsRules::PlaysEpisodes && model.ticks() == 0) {
      report({rule.name, rule.demand, Verdict::Kind::kNotApplicable, "it is only to be fitted"});
      continue;
    }
    if (rule.check == &DynamicsRules::PlaysAhead && (model.ticks() == 0 || !model.plays_ahead())) {
      continue;
    }
    const absl::Status status = (rules.*rule.check)();
    if (stop.stop_requested()) return absl::CancelledError("stopped");
    if (!judge(rule.name, rule.demand, status) && &rule == kDynamicsRules) break;
  }
  return absl::OkStatus();
}

}  // namespace punctuate
