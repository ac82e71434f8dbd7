#include "learner/fit/dynamics/observer_fit.h"

#include <Eigen/Cholesky>
#include <algorithm>

#include "learner/fit/dynamics/findings.h"
#include "learner/fit/dynamics/observer.h"
#include "learner/fit/dynamics/term_stage.h"

namespace punctuate::fit {
namespace {

// The computing for one pass over the windows. A robot's episodes are fitted again after each.
constexpr double kPassSecondsForLogs = 0.1;
constexpr double kPassSecondsForEpisodes = 0.035;
constexpr double kFewestObservedWindows = 24;
constexpr double kMostObservedWindows = 400;
// Steps of the solver, from the model's own values and from an earlier fit. It ends sooner once a
// step gains less than this share of the loss.
constexpr int kColdSteps = 10;
constexpr int kWarmSteps = 2;
constexpr double kLeastGain = 0.02;
constexpr double kLongestDelay = 0.25;
// Of each unknown's range. With no residual, the draws must also cover what the model leaves out.
constexpr double kLeastSpread = 0.015;

class ObserverFit {
 public:
  ObserverFit(Shooting& shooting, const std::vector<Window>& windows)
      : shooting_(shooting),
        model_(shooting.model()),
        episodes_(windows[0].segment->from_rest),
        estimate_{ParametersOf(model_)} {
    const double affordable = (episodes_ ? kPassSecondsForEpisodes : kPassSecondsForLogs) /
                              (model_.compute_seconds() * shooting.ticks());
    windows_ = Thinned(windows, static_cast<size_t>(std::clamp(affordable, kFewestObservedWindows,
                                                               kMostObservedWindows)));
  }

  absl::StatusOr<v1::FittedModel> Run(bool with_path, const v1::FittedModel& start, Random random,
                                      const FitProgress& progress) {
    v1::FittedModel fitted;
    const bool warm = start.has_corrected();
    for (int i = 0; i < start.corrected().parameters_size(); ++i) {
      estimate_.unknowns[i].value = start.corrected().parameters(i);
    }
    const std::vector<Unknown> terms = with_path ? SharedTerms() : std::vector<Unknown>();
    // Only a fit of logs reports how parameters alone do.
    if (!episodes_ || terms.empty()) {
      const std::vector<Unknown> given = estimate_.unknowns;
      RETURN_IF_ERROR(Improve(kColdSteps));
      *fitted.mutable_parameters_alone() = WithFilter(estimate_.unknowns);
      // These values make up for a delay, and would hide it.
      if (!terms.empty()) estimate_.unknowns = given;
    }
    if (!terms.empty()) {
      progress("command path", 0.4);
      estimate_.unknowns.insert(estimate_.unknowns.end(), terms.begin(), terms.end());
      AddOffsets();
      if (warm) TakeTerms(start.corrected().path());
      if (!warm) RETURN_IF_ERROR(ScanDelay());
      RETURN_IF_ERROR(Improve(warm ? kWarmSteps : kColdSteps));
    }
    ASSIGN_OR_RETURN(Uncertainty uncertainty, UncertaintyOf(shooting_, estimate_));
    DropDoubtfulTerms(uncertainty);
    *fitted.mutable_modelled() = WithFilter(ParametersOf(model_));
    *fitted.mutable_corrected() = WithFilter(estimate_.unknowns);
    if (!fitted.has_parameters_alone()) *fitted.mutable_parameters_alone() = fitted.modelled();
    Eigen::MatrixXd spread = uncertainty.covariance;
    spread.diagonal().array() += kLeastSpread * kLeastSpread;
    AddDraws(model_, estimate_, spread, random, fitted);
    AddFindings(shooting_, estimate_, uncertainty, 0, fitted);
    if (episodes_) RETURN_IF_ERROR(AddInputNoise(random, fitted));
    return fitted;
  }

 private:
  // The delay comes first.
  std::vector<Unknown> SharedTerms() const {
    std::vector<Unknown> terms;
    const auto add = [&](Term::Kind kind, double value, double high) {
      terms.push_back({value, 0, high, 0, high / 2, Term{kind, Term::kAllCommands}});
    };
    const auto first = std::ranges::find(model_.commands(), false, &v1::Channel::setting);
    if (first == model_.commands().end()) return terms;
    const double longest = std::max(kLongestDelay, 2 * model_.tick());
    add(Term::kDelay, 0, longest);
    // A lag has no slope at 0.
    add(Term::kLag, model_.tick() / 2, longest);
    double range = HUGE_VAL;
    for (const v1::Channel& each : model_.commands()) {
      if (each.setting()) continue;
      if (each.unit() != first->unit() || !each.has_limits()) return terms;
      range = std::min(range, each.limits().high() - each.limits().low());
    }
    if (std::isfinite(range)) add(Term::kBacklash, 0, range / 8);
    return terms;
  }

  // Each joint sags or sticks by its own amount, which decides where an arm comes to rest. A gait
  // is searched with its motors off their zeros anyway.
  void AddOffsets() {
    for (int i = 0; i < model_.commands_size() && model_.gait_frequency() == 0; ++i) {
      const v1::Channel& command = model_.commands(i);
      const double most = (command.limits().high() - command.limits().low()) / 32;
      if (command.setting() || !(most > 0 && std::isfinite(most))) continue;
      estimate_.unknowns.push_back({0, -most, most, 0, most / 2, Term{Term::kOffset, i}});
    }
  }

  void TakeTerms(const v1::CommandPath& path) {
    const auto first = std::ranges::find(model_.commands(), false, &v1::Channel::setting);
    const v1::CommandCorrection& earlier =
        path.commands(static_cast<int>(first - model_.commands().begin()));
    for (Unknown& each : estimate_.unknowns) {
      if (!each.term) continue;
      if (each.term->kind == Term::kDelay) each.value = earlier.delay() + path.sensor_delays(0);
      if (each.term->kind == Term::kLag && earlier.lag() > 0) each.value = earlier.lag();
      if (each.term->kind == Term::kBacklash) each.value = earlier.backlash();
      if (each.term->kind == Term::kOffset) each.value = path.commands(each.term->channel).offset();
    }
  }

  // A delay of much of a stride is beyond the reach of a derivative.
  absl::Status ScanDelay() {
    constexpr int kDelays = 8;
    RETURN_IF_ERROR(Observe());
    Unknown& delay = estimate_.unknowns[model_.parameters_size()];
    std::pair best(HUGE_VAL, 0.0);
    for (int i = 0; i < kDelays; ++i) {
      delay.value = delay.high * i / kDelays;
      SplitDelay();
      ASSIGN_OR_RETURN(const Eigen::VectorXd losses, shooting_.Losses(estimate_));
      best = std::min(best, std::pair(losses.sum(), delay.value));
    }
    delay.value = best.second;
    return absl::OkStatus();
  }

  // Part of a tick's delay mixes two commands, to which a servo that saturates answers as to the
  // later alone. In logs, that part can as well be the sensors', which has no such error.
  void SplitDelay() {
    for (Unknown& each : estimate_.unknowns) {
      if (episodes_ || !each.term || each.term->kind != Term::kDelay) continue;
      each.before_step = model_.tick() * std::floor(each.value / model_.tick());
    }
  }

  absl::Status Observe() {
    SplitDelay();
    ASSIGN_OR_RETURN(starts_, ObservedStarts(shooting_.dynamics(), WithFilter(estimate_.unknowns),
                                             windows_, shooting_.stop()));
    estimate_.shots.clear();
    for (int i = 0; i < starts_.rows(); ++i) {
      estimate_.shots.push_back({windows_[i], starts_.row(i), starts_.row(i)});
    }
    return shooting_.Rescale(estimate_);
  }

  absl::Status Improve(int steps) {
    RETURN_IF_ERROR(Observe());
    for (double gain = 1; gain > kLeastGain && steps-- > 0 && !estimate_.unknowns.empty();) {
      ASSIGN_OR_RETURN(gain, TakeStep());
      RETURN_IF_ERROR(Observe());
    }
    return absl::OkStatus();
  }

  // A Levenberg-Marquardt step. Returns the share of the loss that it gains. Derivatives through
  // contacts are rough and cost a pass each, so several steps are tried with the one set.
  absl::StatusOr<double> TakeStep() {
    constexpr std::pair<double, double> kDampingsAndLengths[] = {
        {1e-4, 2.5}, {1e-4, 1}, {0.02, 1.5}, {0.5, 1}};
    ASSIGN_OR_RETURN(const std::vector<Gram> grams, shooting_.Linearise(estimate_));
    const auto size = std::ssize(estimate_.unknowns);
    Gram total = Gram::Zero(size + 1, size + 1);
    for (const Gram& gram : grams) total += gram;
    // The errors within a window are much alike, so the prior counts once for each of its ticks.
    const Eigen::VectorXd precision = PriorPrecision(estimate_.unknowns) * shooting_.ticks();
    const auto prior_cost = [&](const Estimate& each) {
      return Departures(each).cwiseAbs2().dot(precision);
    };
    const Eigen::VectorXd slope =
        total.col(size).head(size) + precision.cwiseProduct(Departures(estimate_));
    total.diagonal().head(size) += precision;
    std::vector<int> moving;
    for (int i = 0; i < size; ++i) {
      const Unknown& each = estimate_.unknowns[i];
      if (slope[i] > 0 ? each.value > each.low : each.value < each.high) moving.push_back(i);
    }
    const double before = total(size, size) + prior_cost(estimate_);
    double least = before;
    for (const Estimate from = estimate_; const auto& [damping, length] : kDampingsAndLengths) {
      Eigen::MatrixXd curvature = total(moving, moving);
      curvature.diagonal() *= 1 + damping;
      const Eigen::VectorXd step = -length * curvature.ldlt().solve(Eigen::VectorXd(slope(moving)));
      Estimate tried = from;
      for (int i = 0; i < step.size(); ++i) {
        Unknown& each = tried.unknowns[moving[i]];
        each.value = std::clamp(each.value + step[i] * each.Range(), each.low, each.high);
      }
      ASSIGN_OR_RETURN(const Eigen::VectorXd losses, shooting_.Losses(tried));
      if (const double loss = losses.sum() + prior_cost(tried); loss < least) {
        least = loss;
        estimate_ = std::move(tried);
      }
    }
    return 1 - least / before;
  }

  // Of each unknown from its prior's mean, in units of its range.
  static Eigen::VectorXd Departures(const Estimate& estimate) {
    Eigen::VectorXd departures(estimate.unknowns.size());
    for (int i = 0; i < departures.size(); ++i) {
      const Unknown& each = estimate.unknowns[i];
      departures[i] = (each.value - each.prior_mean) / each.Range();
    }
    return departures;
  }

  // Sets to 0 each term that is within two deviations of it. The others move as the covariance
  // says they would, so this needs no rollout.
  void DropDoubtfulTerms(Uncertainty& uncertainty) {
    std::vector<Unknown>& unknowns = estimate_.unknowns;
    for (auto last = std::ssize(unknowns) - 1; last >= model_.parameters_size(); --last) {
      const Eigen::VectorXd across = uncertainty.covariance.col(last);
      const double size = unknowns[last].value / unknowns[last].Range();
      if (size * size > 4 * across[last]) continue;
      std::vector<int> kept;
      for (int i = 0; i < across.size(); ++i) {
        Unknown& each = unknowns[i];
        each.value = std::clamp(each.value - each.Range() * size * across[i] / across[last],
                                each.low, each.high);
        if (i != last) kept.push_back(i);
      }
      uncertainty.covariance -= across * across.transpose() / across[last];
      uncertainty = {uncertainty.covariance(kept, kept), uncertainty.alone(kept)};
      unknowns.erase(unknowns.begin() + last);
    }
  }

  v1::CorrectedModel WithFilter(std::span<const Unknown> unknowns) const {
    v1::CorrectedModel corrected = ModelOf(model_, unknowns);
    const Scales& scales = shooting_.scales();
    corrected.mutable_filter()->mutable_typical()->Add(scales.typical.begin(),
                                                       scales.typical.end());
    corrected.mutable_filter()->mutable_noise()->Add(scales.noise.begin(), scales.noise.end());
    return corrected;
  }

  absl::Status AddInputNoise(Random& random, v1::FittedModel& fitted) const {
    Eigen::VectorXd noise = Eigen::VectorXd::Zero(model_.state_size());
    const std::vector<int> states = MeasuredStates(model_);
    for (int i = 0; i < std::ssize(states); ++i) {
      if (states[i] >= 0) noise[states[i]] = shooting_.scales().noise[i];
    }
    return SetInputNoise(shooting_.dynamics(), starts_, noise, random, shooting_.stop(), fitted);
  }

  Shooting& shooting_;
  const v1::DynamicsDescription& model_;
  const bool episodes_;
  std::vector<Window> windows_;
  Rows starts_;
  Estimate estimate_;
};

}  // namespace

absl::StatusOr<v1::FittedModel> FitWithObserver(Shooting& shooting,
                                                const std::vector<Window>& windows,
                                                v1::FitOptions::Stage stage,
                                                const v1::FittedModel& start, uint64_t seed,
                                                const FitProgress& progress) {
  return ObserverFit(shooting, windows)
      .Run(stage >= v1::FitOptions::COMMAND_PATH, start, Random(Derive(seed, "fit")), progress);
}

}  // namespace punctuate::fit
