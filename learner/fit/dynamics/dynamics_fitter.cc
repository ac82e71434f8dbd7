#include "learner/fit/dynamics/dynamics_fitter.h"

#include <algorithm>
#include <numeric>

#include "learner/fit/dynamics/findings.h"
#include "learner/fit/dynamics/forecast.h"
#include "learner/fit/dynamics/observer.h"
#include "learner/fit/dynamics/observer_fit.h"
#include "learner/fit/dynamics/path_stage.h"
#include "learner/fit/dynamics/residual_stage.h"
#include "learner/fit/dynamics/term_stage.h"

namespace punctuate {
namespace fit {
namespace {

// A window must hold enough readings to fix its own start, and to say something beyond that.
constexpr int kReadingsPerState = 5;
constexpr int kLongestWindow = 5000;
// Starts and terms are chosen on so many ticks, spread over the logs. The values use every row.
constexpr int kChoosingTicks = 20'000;
constexpr size_t kTuningWindows = 300;

// One fit, stage by stage.
class Stages {
 public:
  Stages(Shooting shooting, const v1::FitOptions& options, const FitProgress& progress,
         std::span<const Segment> segments, std::vector<Window> windows, uint64_t seed)
      : shooting_(std::move(shooting)),
        options_(options),
        progress_(progress),
        segments_(segments),
        windows_(std::move(windows)),
        tuning_(Thinned(ForecastWindows(model(), segments, options.horizon()), kTuningWindows)),
        random_(Derive(seed, "fit")) {}

  absl::StatusOr<v1::FittedModel> Run(const v1::FittedModel& start) {
    v1::FittedModel fitted;
    ASSIGN_OR_RETURN(Estimate chosen, FitParameters(start));
    ASSIGN_OR_RETURN(Estimate estimate, OnEveryRow(chosen));
    progress_("state filter", 0.07);
    ASSIGN_OR_RETURN(*fitted.mutable_modelled(), WithFilter(ParametersOf(model()), estimate));
    ASSIGN_OR_RETURN(*fitted.mutable_parameters_alone(), WithFilter(estimate.unknowns, estimate));
    v1::CorrectedModel& corrected = *fitted.mutable_corrected() = fitted.parameters_alone();

    if (options_.stage() >= v1::FitOptions::COMMAND_PATH) RETURN_IF_ERROR(FitPath(chosen));
    const bool residual = options_.stage() >= v1::FitOptions::RESIDUAL;
    std::optional<TermStage> terms;
    if (std::ranges::all_of(segments_, &Segment::from_rest)) {
      v1::CorrectedModel with_path = ModelOf(model(), chosen.unknowns);
      *with_path.mutable_filter() = corrected.filter();
      ASSIGN_OR_RETURN(TermStage made, TermStage::Make(shooting_.dynamics(), with_path, segments_,
                                                       shooting_.stop()));
      terms.emplace(std::move(made));
      if (residual) RETURN_IF_ERROR(DropStandIns(*terms, chosen));
    }
    if (chosen.unknowns.size() > estimate.unknowns.size()) {
      ASSIGN_OR_RETURN(estimate, OnEveryRow(chosen));
      ASSIGN_OR_RETURN(corrected, WithFilter(estimate.unknowns, estimate));
    }
    ASSIGN_OR_RETURN(const Uncertainty uncertainty, UncertaintyOf(shooting_, estimate));

    double residual_gain = 0;
    // A stream of their own leaves the other stages as they are, whatever is drawn.
    Random drawing(Derive(random_.state(), "draws"));
    AddDraws(model(), estimate, uncertainty.covariance, drawing, fitted);
    if (terms) {
      ASSIGN_OR_RETURN(residual_gain, terms->AddTerms(!residual, drawing, fitted));
    } else if (residual) {
      const auto progress = [&](double share) { progress_("residual", 0.45 + 0.5 * share); };
      ASSIGN_OR_RETURN(residual_gain,
                       AddResidual(shooting_, estimate, segments_, random_, progress, corrected));
    }
    if (corrected.has_residual()) {
      RETURN_IF_ERROR(TuneFilter(shooting_, estimate, tuning_, options_.horizon(), corrected));
    }

    AddFindings(shooting_, estimate, uncertainty, residual_gain, fitted);
    if (corrected.has_residual() || !fitted.corrections().empty()) LimitSettings(fitted);
    return fitted;
  }

 private:
  const v1::DynamicsDescription& model() const { return shooting_.model(); }

  absl::StatusOr<Estimate> FitParameters(const v1::FittedModel& start) {
    Estimate estimate{ParametersOf(model())};
    for (int i = 0; i < start.corrected().parameters_size(); ++i) {
      estimate.unknowns[i].value = start.corrected().parameters(i);
    }
    const size_t most = std::max(kChoosingTicks / shooting_.ticks(), 64);
    ASSIGN_OR_RETURN(estimate.shots, shooting_.Aim(Thinned(windows_, most)));
    RETURN_IF_ERROR(SolveFromStarts(shooting_, starts(), random_, estimate));
    return estimate;
  }

  absl::Status FitPath(Estimate& estimate) {
    double share = 0;
    RETURN_IF_ERROR(AddPathTerms(shooting_, estimate, [&] {
      progress_("command path", 0.1 + 0.35 * share);
      share += (1 - share) / 4;
    }));
    if (!estimate.unknowns.empty() && estimate.unknowns.back().term) {
      // The first stage may have chosen its optimum to make up for the path.
      return SolveFromStarts(shooting_, starts(), random_, estimate);
    }
    return absl::OkStatus();
  }

  // The path was chosen with no residual, so a dead band or an offset may only stand in for that.
  absl::Status DropStandIns(const TermStage& terms, Estimate& estimate) {
    constexpr int kEvaluations = 12;
    Estimate timing = estimate;
    const auto is_curve = [](const Unknown& each) { return each.term && !each.term->IsTime(); };
    if (std::erase_if(timing.unknowns, is_curve) == 0) return absl::OkStatus();
    RETURN_IF_ERROR(shooting_.Solve(timing, kEvaluations).status());
    const uint64_t seed = random_.Bits();
    ASSIGN_OR_RETURN(const double with, terms.Cost(ModelOf(model(), estimate.unknowns), seed));
    ASSIGN_OR_RETURN(const double without, terms.Cost(ModelOf(model(), timing.unknowns), seed));
    // A true dead band matters most near rest, where a likelihood hardly shows it.
    constexpr double kClearLead = 0.15;
    if (without < with - kClearLead) estimate = std::move(timing);
    return absl::OkStatus();
  }

  absl::StatusOr<Estimate> OnEveryRow(const Estimate& chosen) const {
    constexpr int kEvaluations = 8;
    if (chosen.shots.size() == windows_.size()) return chosen;
    Estimate estimate{chosen.unknowns};
    ASSIGN_OR_RETURN(estimate.shots, shooting_.Aim(windows_));
    RETURN_IF_ERROR(shooting_.Solve(estimate, kEvaluations).status());
    return estimate;
  }

  absl::StatusOr<v1::CorrectedModel> WithFilter(std::span<const Unknown> unknowns,
                                                const Estimate& estimate) const {
    v1::CorrectedModel corrected = ModelOf(model(), unknowns);
    RETURN_IF_ERROR(TuneFilter(shooting_, estimate, tuning_, options_.horizon(), corrected));
    return corrected;
  }

  void LimitSettings(v1::FittedModel& fitted) const {
    for (int i = 0; i < model().commands_size(); ++i) {
      if (!model().commands(i).setting()) continue;
      v1::SettingRange& range = *fitted.add_settings();
      range.set_command(i);
      range.set_low(HUGE_VAL);
      range.set_high(-HUGE_VAL);
      for (const Segment& segment : segments_) {
        range.set_low(std::min(range.low(), segment.commands.col(i).minCoeff()));
        range.set_high(std::max(range.high(), segment.commands.col(i).maxCoeff()));
      }
      if (std::string finding = SettingFinding(model(), range); !finding.empty()) {
        fitted.add_findings(std::move(finding));
      }
    }
  }

  int starts() const { return static_cast<int>(options_.starts()); }

  Shooting shooting_;
  const v1::FitOptions& options_;
  const FitProgress& progress_;
  const std::span<const Segment> segments_;
  const std::vector<Window> windows_;
  const std::vector<Window> tuning_;
  Random random_;
};

class DynamicsFitter : public Fitter {
 public:
  DynamicsFitter(Dynamics& dynamics, v1::FitOptions options, FitProgress progress)
      : dynamics_(dynamics), options_(std::move(options)), progress_(std::move(progress)) {
    options_.set_horizon(HorizonOf(dynamics.Describe(), options_));
    if (!progress_) progress_ = [](const char* /*stage*/, double /*share*/) {};
  }

  absl::StatusOr<v1::FittedModel> Fit(const RobotData& data, const v1::FittedModel& start,
                                      uint64_t seed, std::stop_token stop) override {
    const v1::DynamicsDescription& model = dynamics_.Describe();
    ASSIGN_OR_RETURN(const std::vector<Segment> segments, SegmentsIn(data));
    const double readings =
        kReadingsPerState *
        std::max(1.0, 1.0 * model.state_size() / std::ssize(MeasuredChannels(model)));
    const double length = std::max<double>(std::ceil(options_.horizon() / model.tick() - 1e-6),
                                           TicksToRead(segments, readings, kReadingsPerState));
    if (length > kLongestWindow) {
      return BadInput("fit.horizon can be at most ", kLongestWindow, " of the model's ticks");
    }
    const int ticks = static_cast<int>(length);
    std::vector<Window> windows = CutWindows(segments, ticks, ticks);
    if (windows.size() < 2 && data.logs.empty()) return start.has_corrected() ? start : Prior(seed);
    if (windows.size() < 2) {
      return BadInput("the logs are too short: a fit needs ", 2 * ticks * model.tick(),
                      " s without a gap. If their clock is not in seconds, see fit.columns");
    }
    progress_("parameters", 0);
    ASSIGN_OR_RETURN(Scales scales, FirstScales(dynamics_, Thinned(windows, 2000), ticks, stop));
    Shooting shooting(dynamics_, ticks, std::move(scales), stop);
    ASSIGN_OR_RETURN(
        v1::FittedModel fitted,
        UsesObserver(model)
            ? FitWithObserver(shooting, windows, options_.stage(), start, seed, progress_)
            : Stages(shooting, options_, progress_, segments, std::move(windows), seed).Run(start));
    ASSIGN_OR_RETURN(const double misfit, MisfitOn(segments, fitted, stop));
    fitted.set_misfit(misfit);
    return fitted;
  }

  absl::StatusOr<double> Misfit(const RobotData& data, const v1::FittedModel& fitted,
                                std::stop_token stop) override {
    if (!fitted.has_corrected()) return 1;
    ASSIGN_OR_RETURN(const auto segments, SegmentsIn(data));
    return MisfitOn(segments, fitted, stop);
  }

  absl::StatusOr<std::vector<v1::Trial>> ChooseProbes(const v1::FittedModel& /*fitted*/,
                                                      std::vector<v1::Trial> options, int count,
                                                      std::stop_token /*stop*/) override {
    options.resize(count);
    return options;
  }

  bool UsesTrace(const v1::Episode& episode) const override { return episode.has_trace(); }

 private:
  // An episode's trace has the time, then the commands, then the measured channels.
  absl::StatusOr<std::vector<Segment>> SegmentsIn(const RobotData& data) const {
    const v1::DynamicsDescription& model = dynamics_.Describe();
    if (data.episodes.empty()) return SegmentsOf(model, data.logs);
    const int commands = model.commands_size();
    const int columns = 1 + commands + static_cast<int>(MeasuredChannels(model).size());
    std::vector<Log> logs = data.logs;
    for (const RobotEpisode& each : data.episodes) {
      const auto& values = each.episode.trace().values();
      const int rows = values.size() / columns;
      if (rows < 3) continue;
      Log& log = logs.emplace_back(Log{.name = "a trace", .from_rest = true});
      for (int column = 0; column < columns; ++column) {
        std::vector<double>& cells = column == 0          ? log.times
                                     : column <= commands ? log.commands.emplace_back()
                                                          : log.measured.emplace_back();
        for (int row = 0; row < rows; ++row) cells.push_back(values[row * columns + column]);
      }
      if (!std::ranges::is_sorted(log.times) ||
          std::isnan(std::reduce(log.times.begin(), log.times.end()))) {
        return BadInput("the time in a trace of the robot is missing, or runs backward");
      }
    }
    return SegmentsOf(model, logs);
  }

  v1::FittedModel Prior(uint64_t seed) const {
    const v1::DynamicsDescription& model = dynamics_.Describe();
    const Estimate estimate{ParametersOf(model)};
    Random random(Derive(seed, "fit"));
    v1::FittedModel fitted;
    AddDraws(model, estimate, PriorPrecision(estimate.unknowns).cwiseInverse().asDiagonal(), random,
             fitted);
    fitted.set_misfit(1);
    return fitted;
  }

  // The share of what changes over the horizon that is neither predicted nor noise.
  absl::StatusOr<double> MisfitOn(std::span<const Segment> segments, const v1::FittedModel& fitted,
                                  const std::stop_token& stop) const {
    const v1::DynamicsDescription& model = dynamics_.Describe();
    const auto windows = Thinned(ForecastWindows(model, segments, options_.horizon()),
                                 UsesObserver(model) ? kTuningWindows / 8 : kTuningWindows);
    ASSIGN_OR_RETURN(const Forecasts forecasts,
                     ForecastWith(dynamics_, fitted, windows, options_.horizon(), stop));
    const std::vector<v1::Channel> channels = MeasuredChannels(model);
    double misfit = 0;
    for (int i = 0; i < std::ssize(channels); ++i) {
      std::vector<double> changes;
      for (const Forecast& each : forecasts[i]) {
        changes.push_back(Wrapped(each.measured - each.before, PeriodOf(channels[i])));
      }
      // A forecast has the noise of its start, and that of its end.
      const double missed = std::pow(RootMeanSquare(forecasts[i]), 2) -
                            2 * std::pow(fitted.corrected().filter().noise(i), 2);
      if (missed > 0) misfit += std::min(missed / std::pow(RobustScale(changes), 2), 1.0);
    }
    return misfit / static_cast<double>(channels.size());
  }

  Dynamics& dynamics_;
  v1::FitOptions options_;
  FitProgress progress_;
};

}  // namespace
}  // namespace fit

double HorizonOf(const v1::DynamicsDescription& model, const v1::FitOptions& options) {
  return std::max(options.horizon(), model.tick());
}

std::unique_ptr<Fitter> MakeDynamicsFitter(Dynamics& dynamics, const v1::FitOptions& options,
                                           FitProgress progress) {
  return std::make_unique<fit::DynamicsFitter>(dynamics, options, std::move(progress));
}

}  // namespace punctuate
