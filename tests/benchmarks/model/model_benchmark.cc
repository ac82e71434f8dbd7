// The same scenes and controllers in the model, Enki and Box2D, and whole `learn` runs beside them.
// Every rate counts only ticks that were really simulated.
#include <absl/strings/str_format.h>
#include <benchmark/benchmark.h>
#include <google/protobuf/util/json_util.h>
#include <hwy/targets.h>
#include <tbb/global_control.h>

#include <map>

#include "core/evaluation.h"
#include "punctuate/v1/summary.pb.h"
#include "tasks/box_push/episode.h"
#include "tasks/box_push/options.h"
#include "tasks/box_push/rigid_simulator.h"
#include "tasks/box_push/simulator.h"
#include "tests/benchmarks/model/controllers.h"
#include "tests/benchmarks/model/enki_peer.h"
#include "tests/support/matchers.h"
#include "tests/support/process.h"

namespace punctuate::box_push {
namespace {

// The champion of `learn examples/box_push.yaml --gap large --budget 20m --seed 1001`.
constexpr char kEvolved[] = "0010101000000010101000001000001000000010101000001000101010001010";

struct Workload {
  std::string name;
  v1::BoxPush options;
  const char* controller = kSeeker;
  double flip_rate = 0.1;
};

v1::Batch Variations(const Workload& workload, int episodes) {
  Random random(1);
  v1::Batch batch;
  for (int i = 0; i < 100; ++i) {
    v1::Trial& trial = *batch.add_trials();
    trial.mutable_controller()->set_bits(Flipped(workload.controller, workload.flip_rate, random));
    trial.set_seed(random.Bits());
    trial.set_episodes(episodes);
  }
  return batch;
}

void ReportRate(benchmark::State& state, double ticks) {
  state.counters["ticks"] = {ticks, benchmark::Counter::kIsRate};
}

void Simulate(benchmark::State& state, const Workload& workload, Physics physics, int episodes,
              int64_t target, int threads) {
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
  hwy::SetSupportedTargetsForTest(target);
  const v1::BoxPush& options = workload.options;
  const Arena arena = Must(MakeArena(options));
  Simulator world(arena, Must(MakeAbilities(arena, options.robot())), physics, DescribeTask(arena));
  const v1::Batch batch = Variations(workload, episodes);
  double ticks = 0;
  double fitness = 0;
  while (state.KeepRunning()) {
    for (const Evaluation& evaluation : Must(Evaluate(world, batch))) {
      ticks += static_cast<double>(evaluation.steps);
      fitness += evaluation.fitness / batch.trials_size();
    }
  }
  ReportRate(state, ticks);
  // Shows that each world plays the same game.
  state.counters["fitness"] = {fitness, benchmark::Counter::kAvgIterations};
  hwy::SetSupportedTargetsForTest(0);
}

void Learn(benchmark::State& state, const Command& arguments, int threads) {
  double ticks = 0;
  while (state.KeepRunning()) {
    const Scratch scratch;
    Process learner(Command{ProgramPath("punctuate"), "learn", "--json", "--listen", "0",
                            "--threads", absl::StrCat(threads)} +
                        arguments,
                    scratch.Path());
    v1::RunSummary summary;
    if (learner.Wait() != 0 ||
        !google::protobuf::util::JsonStringToMessage(learner.out(), &summary).ok()) {
      return state.SkipWithError(learner.err().c_str());
    }
    ticks += summary.steps();
    state.counters["peak_MB"] = learner.peak_megabytes();
  }
  ReportRate(state, ticks);
}

// Prints the medians in the order of registration, and then their ratios.
class RatioReporter : public benchmark::ConsoleReporter {
 public:
  RatioReporter() : ConsoleReporter(OO_None) {}

  void Compare(const std::string& name, const std::string& baseline) {
    pairs_.emplace_back(name, baseline);
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.repetitions == 1 || run.aggregate_name == "median") runs_[run.family_index] = run;
    }
  }

  void Finalize() override {
    std::map<std::string, double> rates;
    for (auto& [index, run] : runs_) {
      ConsoleReporter::ReportRuns({run});
      rates[run.run_name.function_name] = run.counters["ticks"];
    }
    for (const auto& [name, baseline] : pairs_) {
      if (!rates.contains(name) || !rates.contains(baseline)) continue;
      absl::PrintF("%-28s %8.2f x %s\n", name, rates[name] / rates[baseline], baseline);
    }
  }

 private:
  std::vector<std::pair<std::string, std::string>> pairs_;
  std::map<int64_t, Run> runs_;
};

template <typename... Arguments>
auto* Add(const std::string& name, Arguments... arguments) {
  return benchmark::RegisterBenchmark(name.c_str(), arguments...)
      ->Iterations(1)
      ->Repetitions(7)
      ->Unit(benchmark::kMillisecond);
}

// Against the thread's processor time, which other programs disturb least.
void AddOneThread(const Workload& workload, RatioReporter& reporter) {
  Add(workload.name + "/Enki", Simulate, workload, RunEnki, 6, 0, 1);
  Add(workload.name + "/Box2D", Simulate, workload, RunRigidBodies, 1, 0, 1);
  for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_NEON}) {
    if ((hwy::SupportedTargets() & target) == 0) continue;
    const std::string name = workload.name + "/" + hwy::TargetName(target);
    Add(name, Simulate, workload, RunKernel, 600, target, 1);
    reporter.Compare(name, workload.name + "/Enki");
    reporter.Compare(name, workload.name + "/Box2D");
  }
}

// Against the wall clock. `tenfold` makes the search ten times as long.
void AddThreadsAndLearning(const Workload& workload, const Command& learn, const Command& tenfold,
                           RatioReporter& reporter) {
  const std::string one_thread = workload.name + "/" + KernelTarget();
  const std::string two_threads = workload.name + "/2 threads";
  Add(two_threads, Simulate, workload, RunKernel, 600, 0, 2)->UseRealTime();
  reporter.Compare(two_threads, one_thread);
  const auto add = [&](const char* suffix, const Command& arguments, int threads) {
    Add(workload.name + suffix, Learn, arguments, threads)->UseRealTime()->Repetitions(1);
    reporter.Compare(workload.name + suffix, threads == 1 ? one_thread : two_threads);
  };
  add("/learn", learn, 1);
  add("/learn, 2 threads", learn, 2);
  add("/learn x10, 2 threads", learn + tenfold, 2);
}

void AddAll(RatioReporter& reporter) {
  const Workload usual{.name = "default"};
  Workload paper{.name = "paper"};
  paper.options.set_wall_clearance(0);
  // What the adaptive strategy runs: fitted robots have a little of every flaw.
  Workload fitted{.name = "fitted", .controller = kEvolved, .flip_rate = 0.03};
  v1::BoxPushRobot& robot = *fitted.options.mutable_robot();
  robot.set_response_lag(0.105);
  robot.set_push_slip(0.05);

  AddOneThread(usual, reporter);
  AddOneThread({.name = "disc", .options = IdealDisc({})}, reporter);
  AddOneThread(paper, reporter);
  AddThreadsAndLearning(paper, {SourcePath("examples/box_push_paper.yaml")},
                        {"--set", "generations=2000"}, reporter);
  AddOneThread(fitted, reporter);
  AddThreadsAndLearning(fitted, {SourcePath("examples/box_push.yaml"), "--budget", "20m"},
                        {"--set", "islands.effort=10"}, reporter);
}

}  // namespace
}  // namespace punctuate::box_push

int main(int argc, char** argv) {
  // Mixing the repetitions lets a change in the machine's speed fall on all worlds alike.
  std::string interleave = "--benchmark_enable_random_interleaving";
  std::vector<char*> arguments(argv, argv + argc);
  arguments.insert(arguments.begin() + 1, interleave.data());
  ++argc;
  benchmark::Initialize(&argc, arguments.data());
  punctuate::box_push::RatioReporter reporter;
  punctuate::box_push::AddAll(reporter);
  benchmark::RunSpecifiedBenchmarks(&reporter);
}
