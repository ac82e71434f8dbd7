#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/config.h"
#include "core/controller.h"
#include "core/effort.h"
#include "core/random.h"
#include "learner/search/population_limit.h"
#include "learner/search/search.h"
#include "punctuate/v1/cma_state.pb.h"

namespace punctuate {
namespace {

using Numbers = std::vector<double>;

// The lower triangular A of a covariance A Aᵀ, column after column.
class CholeskyFactor {
 public:
  CholeskyFactor(size_t size, bool diagonal) : size_(size), diagonal_(diagonal) {
    for (size_t column = 0; column < size_; ++column) {
      values.push_back(1);
      values.resize(values.size() + Height(column) - 1);
    }
  }

  Numbers Times(const Numbers& vector) const {
    Numbers product(size_);
    const double* value = values.data();
    for (size_t column = 0; column < size_; value += Height(column++)) {
      for (size_t i = 0; i < Height(column); ++i) product[column + i] += value[i] * vector[column];
    }
    return product;
  }

  void Scale(double by) {
    for (double& value : values) value *= by;
  }

  // Adds weight v vᵀ to the covariance, by rotating v into each column in turn.
  void Add(double weight, Numbers v) {
    // Keeps a direction that has long been selected against from vanishing.
    constexpr double kLeastDiagonal = 1e-12;
    for (double& element : v) element *= std::sqrt(weight);
    double* value = values.data();
    for (size_t column = 0; column < size_; value += Height(column++)) {
      value[0] = std::max(value[0], kLeastDiagonal);
      const double length = std::sqrt(value[0] * value[0] + v[column] * v[column]);
      const double cosine = value[0] / length;
      const double sine = v[column] / length;
      for (size_t i = 0; i < Height(column); ++i) {
        const double before = value[i];
        value[i] = cosine * before + sine * v[column + i];
        v[column + i] = cosine * v[column + i] - sine * before;
      }
    }
  }

  double Largest() const {
    double largest = 0;
    for (const double value : values) largest = std::max(largest, std::abs(value));
    return largest;
  }

  Numbers values;

 private:
  size_t Height(size_t column) const { return diagonal_ ? 1 : size_ - column; }

  size_t size_;
  bool diagonal_;
};

size_t PopulationOf(const v1::Cma& options, double size) {
  return options.population() > 0 ? options.population() : 4 + std::lround(3 * std::log(size));
}

// For the best `count` of a population, best first. They sum to 1.
Numbers WeightsOf(size_t count, size_t population) {
  Numbers weights(count);
  for (size_t i = 0; i < count; ++i) {
    weights[i] = std::log(static_cast<double>(population + 1) / 2 / static_cast<double>(i + 1));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

double SquaredLength(const Numbers& vector) {
  return std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0);
}

struct CmaConstants {
  CmaConstants(size_t size, size_t population) : diagonal(size > 200) {
    // How many equally weighted parents the weights amount to.
    const double selected = 1 / SquaredLength(WeightsOf(population / 2, population));
    const auto n = static_cast<double>(size);
    const double haste = diagonal ? (n + 2) / 3 : 1;
    step_rate = (selected + 2) / (n + selected + 5);
    damping = 1 + 2 * std::max(std::sqrt((selected - 1) / (n + 1)) - 1, 0.0) + step_rate;
    path_rate = (4 + selected / n) / (n + 4 + 2 * selected / n);
    rank_one_rate = haste * 2 / ((n + 1.3) * (n + 1.3) + selected);
    rank_mu_rate =
        std::min(haste * 2 * (selected - 2 + 1 / selected) / ((n + 2) * (n + 2) + selected),
                 1 - rank_one_rate);
    normal_length = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));
  }

  bool diagonal;
  double step_rate;
  double damping;
  double path_rate;
  double rank_one_rate;
  double rank_mu_rate;
  // The expected length of a standard normal vector.
  double normal_length;
};

class Cma : public Search {
 public:
  Cma(const v1::Experiment& experiment, const v1::WorldDescription& world)
      : encoding_(world.encoding().vector()),
        size_(encoding_.size()),
        draws_(PopulationOf(experiment.cma(), encoding_.size()), Numbers(size_)),
        constants_(size_, draws_.size()),
        episodes_(experiment.cma().episodes() > 0 ? experiment.cma().episodes()
                                                  : world.episodes_per_fitness()),
        random_(Derive(experiment.seed(), "cma")),
        step_(experiment.cma().step()),
        mean_(size_, 0.5),
        step_path_(size_),
        shape_path_(size_),
        factor_(size_, constants_.diagonal) {
    for (int i = 0; i < experiment.cma().start_size(); ++i) {
      mean_[i] = (experiment.cma().start(i) - encoding_.min()) / Range();
    }
    Propose();
  }

  const Population& Ask() const override { return population_; }

  v1::Controller Tell(std::span<const double> fitness) override {
    std::vector<int> ranking(fitness.size());
    std::iota(ranking.begin(), ranking.end(), 0);
    std::stable_sort(ranking.begin(), ranking.end(),
                     [&](int a, int b) { return fitness[a] > fitness[b]; });
    const double worst = fitness[ranking.back()];
    ranking.resize(ranking.size() / 2);
    ++generation_;
    // Where most score alike, as with a sparse reward, following those that tie with the worst
    // would only drown the few that do better. With none better, it looks further afield.
    if (fitness[ranking[0]] == worst) {
      step_ = std::min(1.1 * step_, 1.0);
    } else {
      std::erase_if(ranking, [&](int individual) { return fitness[individual] == worst; });
      Adapt(ranking);
    }
    // Every child comes from all the selected. Two of them stand for the rest.
    population_.parents.resize(draws_.size());
    for (auto& pair : population_.parents) {
      for (int& parent : pair) parent = ranking[random_.Below(ranking.size())];
    }
    Propose();
    return ControllerAt(Numbers(size_));
  }

  std::string Save() const override {
    v1::CmaState state;
    state.set_random(drawn_from_);
    state.set_generation(generation_);
    state.set_step(step_);
    state.mutable_mean()->Assign(mean_.begin(), mean_.end());
    state.mutable_step_path()->Assign(step_path_.begin(), step_path_.end());
    state.mutable_shape_path()->Assign(shape_path_.begin(), shape_path_.end());
    state.mutable_factor()->Assign(factor_.values.begin(), factor_.values.end());
    for (const auto& pair : population_.parents) {
      state.mutable_parents()->Add(pair.begin(), pair.end());
    }
    return state.SerializeAsString();
  }

  bool Restore(const std::string& saved) override {
    v1::CmaState state;
    const auto take = [](const auto& from, Numbers& to) {
      if (from.size() != std::ssize(to)) return false;
      to.assign(from.begin(), from.end());
      return true;
    };
    if (!state.ParseFromString(saved) || !take(state.mean(), mean_) ||
        !take(state.step_path(), step_path_) || !take(state.shape_path(), shape_path_) ||
        !take(state.factor(), factor_.values)) {
      return false;
    }
    random_ = Random(state.random());
    generation_ = state.generation();
    step_ = state.step();
    population_.parents.resize(state.parents_size() / 2);
    for (int i = 0; i < 2 * std::ssize(population_.parents); ++i) {
      population_.parents[i / 2][i % 2] = static_cast<int>(state.parents(i));
    }
    Propose();
    return true;
  }

 private:
  double Range() const { return encoding_.max() - encoding_.min(); }

  void Adapt(const std::vector<int>& selected) {
    const CmaConstants& c = constants_;
    const Numbers weights = WeightsOf(selected.size(), draws_.size());
    const auto accumulate = [&](double rate, const Numbers& move, Numbers& path) {
      const double gain = std::sqrt(rate * (2 - rate) / SquaredLength(weights));
      for (size_t i = 0; i < size_; ++i) path[i] = (1 - rate) * path[i] + gain * move[i];
    };
    Numbers draw(size_);
    std::vector<Numbers> offsets(selected.size());
    for (size_t k = 0; k < selected.size(); ++k) {
      offsets[k] = factor_.Times(draws_[selected[k]]);
      for (size_t i = 0; i < size_; ++i) draw[i] += weights[k] * draws_[selected[k]][i];
    }
    const Numbers shift = factor_.Times(draw);
    for (size_t i = 0; i < size_; ++i) mean_[i] += step_ * shift[i];

    accumulate(c.step_rate, draw, step_path_);
    const double stride = std::sqrt(SquaredLength(step_path_)) / c.normal_length;
    // While the step is far too small, the path would stretch the covariance to make up for it.
    const bool racing = stride / std::sqrt(1 - std::pow(1 - c.step_rate, 2.0 * generation_)) >
                        1.4 + 2 / static_cast<double>(size_ + 1);
    accumulate(c.path_rate, racing ? Numbers(size_) : shift, shape_path_);
    const double withheld = racing ? c.rank_one_rate * c.path_rate * (2 - c.path_rate) : 0;
    factor_.Scale(std::sqrt(std::max(1 - c.rank_one_rate - c.rank_mu_rate, 0.0) + withheld));
    factor_.Add(c.rank_one_rate, shape_path_);
    for (size_t k = 0; k < selected.size(); ++k) {
      factor_.Add(c.rank_mu_rate * weights[k], std::move(offsets[k]));
    }
    step_ *= std::exp(c.step_rate / c.damping * (stride - 1));

    // Moving the factor's scale into the step changes no sample, and lets one pair of limits keep
    // a search of any length from underflow, and from steps wider than the range.
    const double scale = factor_.Largest();
    factor_.Scale(1 / scale);
    for (double& element : shape_path_) element /= scale;
    step_ = std::clamp(step_ * scale, 1e-14, 1.0);
  }

  void Propose() {
    drawn_from_ = random_.state();
    const uint64_t seed = random_.Bits();
    population_.batch.clear_trials();
    for (Numbers& draw : draws_) {
      for (double& element : draw) element = random_.Normal();
      v1::Trial& trial = *population_.batch.add_trials();
      *trial.mutable_controller() = ControllerAt(factor_.Times(draw));
      trial.set_seed(seed);
      trial.set_episodes(episodes_);
    }
  }

  v1::Controller ControllerAt(const Numbers& offset) const {
    v1::Controller controller;
    for (size_t i = 0; i < size_; ++i) {
      const double reflected = std::abs(std::remainder(mean_[i] + step_ * offset[i], 2));
      controller.mutable_vector()->add_values(
          std::min(encoding_.min() + Range() * reflected, encoding_.max()));
    }
    return controller;
  }

  const v1::VectorEncoding encoding_;
  const size_t size_;
  // The standard normal vector behind each individual.
  std::vector<Numbers> draws_;
  const CmaConstants constants_;
  const uint32_t episodes_;
  Random random_;
  uint64_t drawn_from_ = 0;
  uint32_t generation_ = 0;
  double step_;
  Numbers mean_;
  Numbers step_path_;
  Numbers shape_path_;
  CholeskyFactor factor_;
  Population population_;
};

absl::Status CheckCma(const v1::Cma& options, const v1::VectorEncoding& encoding) {
  if (options.population() == 1) return BadOption("cma.population", 1, "must be 0, or from 2 up");
  RETURN_IF_ERROR(CheckPopulation("cma.population", options.population(), encoding.size()));
  if (options.start().empty()) return absl::OkStatus();
  v1::Encoding whole;
  *whole.mutable_vector() = encoding;
  v1::Controller start;
  *start.mutable_vector()->mutable_values() = options.start();
  const absl::Status fits = CheckController(whole, start);
  return fits.ok() ? fits
                   : BadOptionStatus("cma.start", absl::StrCat("cma.start: ", fits.message()));
}

void FitCmaEffort(const v1::WorldDescription& world, double effort, v1::Experiment& experiment) {
  if (!world.deterministic() && experiment.cma().episodes() == 0) {
    // On a model, noise is cheap to average out: up to 8 fitnesses each, in about 20 s a search.
    constexpr int64_t kTypicalPopulation = 14;
    const int64_t trials =
        kTypicalPopulation * experiment.generations() * world.episodes_per_fitness();
    const int64_t repeats = std::max<int64_t>(Affordable(world, 20, 8 * trials) / trials, 1);
    experiment.mutable_cma()->set_episodes(repeats * world.episodes_per_fitness());
  }
  CutShort(world, effort, experiment);
}

absl::StatusOr<std::unique_ptr<Search>> MakeCma(const v1::Experiment& experiment,
                                                const v1::WorldDescription& world) {
  RETURN_IF_ERROR(CheckCma(experiment.cma(), world.encoding().vector()));
  return std::make_unique<Cma>(experiment, world);
}

}  // namespace

// CMA-ES, with the default constants of Hansen's tutorial (2016) and positive weights.
//  - It keeps the covariance's Cholesky factor and so needs no eigenvectors (Krause, Arbonès and
//    Igel 2016). Above 200 numbers it keeps only the diagonal (Ros and Hansen 2008).
//  - A sample beyond the encoding's range is reflected back into it.
//  - A generation shares its seed and is only ranked, so the fitness may change between two.
//  - It rates best the mean of its distribution, which noise disturbs less than any one sample.
extern const SearchKind kCma = {
    .name = "cma", .encoding = v1::Encoding::kVector, .make = MakeCma, .fit_effort = FitCmaEffort};

}  // namespace punctuate
