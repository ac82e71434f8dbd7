#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>

#include <csignal>
#include <filesystem>

#include "core/program.h"
#include "learner/report/run_view.h"
#include "learner/run/fit_file.h"
#include "punctuate/v1/study_results.pb.h"
#include "tests/report/browser.h"
#include "tests/report/runs.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

TEST_F(Reports, DrawAFitForEachChannelAndStage) {
  v1::FitRecord record;
  record.mutable_model()->set_task("arm");
  record.mutable_fitted()->add_findings(kMarkup);
  record.mutable_fitted()->add_parameters()->set_name(kFormula);
  v1::ChannelError& error = *record.add_errors();
  error.set_channel("angle");
  error.set_modelled(HUGE_VAL);
  for (const float log : {0.0F, 10.0F}) {
    v1::Predictions& predictions = *record.add_predictions();
    predictions.set_channel("angle");
    predictions.set_log(absl::StrCat(log, ".csv"));
    for (const float time : {1.0F, 2.0F}) {
      predictions.add_seconds(time);
      predictions.add_measured(log + time);
      predictions.add_modelled(time == 1 ? 5 : NAN);
      predictions.add_fitted(log + 2 * time);
      predictions.add_corrected(log + 3 * time);
    }
  }
  ASSERT_OK(WriteFitFile(scratch.Path("fit.run"), {}, record));
  Browser browser;
  browser.Open(Report({"fit.run"}));
  EXPECT_THAT(browser.Value("card('Findings').innerText"), HasSubstr(kMarkup));
  EXPECT_THAT(browser.Value("document.body.innerText"), HasSubstr("diverges"));
  browser.Click("control('Angle', 'Log').options[1]");
  for (const auto& [label, values] : {std::pair{"Measured", "11,12"},
                                      {"As modelled", "5"},
                                      {"Parameters alone", "12,14"},
                                      {"Corrected", "13,16"}}) {
    EXPECT_EQ(browser.Value(absl::StrCat("points('Angle', '", label, "').map((p) => p.y)")),
              values);
  }
  EXPECT_EQ(browser.Complaints(), "");
  EXPECT_THAT(Run(Punctuate({"resume", "fit.run"})).err, HasSubstr("holds a finished fit"));
}

TEST_F(Reports, DrawEachWorldOfAStudyWithItsChampions) {
  scratch.Write("s.yaml", "experiment: '" + Paper() + R"('
options: {generations: 4, budget: 2h, genetic: {population: 10}}
seeds: 2
arms: [{label: biased, champion_curve: true, options: {fitness_biasing: {every: 2, individuals: 2}}}]
worlds: [{label: near}, {label: far, options: {box_push: {arena_side: 3}}}]
oracles: [{enabled: no}])");
  const auto study = FromJson<v1::StudyReport>(Output(Punctuate({"study", "s.yaml", "--json"})));
  Browser browser;
  browser.Open(Report({"s.results"}));
  EXPECT_THAT(browser.Value("document.body.textContent"),
              testing::AllOf(HasSubstr("2 worlds: 1 arm, 4 runs"), HasSubstr("World far")));
  EXPECT_NEAR(
      std::stod(browser.Value("points('True fitness by robot episodes', 'biased').at(-1).y")),
      study.rows(0).true_fitness().value(), 1e-6);
  const std::string explained = browser.Value("card('What the columns mean').innerText");
  EXPECT_THAT(explained,
              testing::AllOf(HasSubstr("True fitness\tThe champion's fitness"),
                             HasSubstr("Alarms/10 h\t"), testing::Not(HasSubstr("CPU"))));
  AwaitFitOnPhone(browser);
  EXPECT_EQ(browser.Complaints(), "");
}

TEST_F(Reports, DrawRunsAndSaveTheirFiguresForPrint) {
  const v1::RunSummary biased = Summary(LearnSmall("biased.run"));
  const v1::RunSummary fitted = Summary(Learn(SourcePath("examples/box_push.yaml"), "fitted.run") +
                                        Command{"--gap", "damaged", "--budget", "8m", "--seed",
                                                "41", "--set", "islands.effort=0.05"});
  Browser browser;
  browser.Open(Report({"biased.run", "fitted.run"}));
  EXPECT_EQ(browser.Value("points('Champions', 'True')[1].x.toFixed(3)"),
            absl::StrFormat("%.3f", fitted.true_fitness()));

  EXPECT_THAT(browser.Value("card('Options that differ').innerText"),
              testing::AllOf(HasSubstr("seed\t1\t41"), HasSubstr("islands.effort\t1\t0.05"),
                             testing::Not(HasSubstr("cma.step"))));

  OpenTab(browser, "biased.run");
  EXPECT_EQ(browser.Value("points('Fitness by generation', 'Model').length"), "30");
  EXPECT_EQ(browser.Value("points('Fitness by generation', 'Robot').map((p) => p.x)"),
            "5,10,15,20,25,30");
  EXPECT_EQ(browser.Value("points('Fitness by robot time', 'Robot').map((p) => p.x)"),
            "2,4,6,8,10,12");
  EXPECT_THAT(browser.Value("card('Controller').innerText"), HasSubstr(biased.champion()));
  EXPECT_THAT(browser.Value("card('Controller').innerText"),
              HasSubstr(absl::StrFormat(" of 6 (%.0f%% of episodes completed)",
                                        biased.estimated_fitness() / 6 * 100)));
  EXPECT_THAT(browser.Value("card('Fitted model').innerText"), HasSubstr("has not been fitted"));

  OpenTab(browser, "fitted.run");
  EXPECT_EQ(browser.Value("chart('Fitted model').data.datasets[0].data.length"), "22");
  EXPECT_THAT(browser.Value("card('How to repeat it').textContent"),
              testing::AllOf(HasSubstr("Seed41"), HasSubstr("version" + Version()),
                             HasSubstr("gap: damaged"), HasSubstr("forward_speed: 0.17")));
  browser.Click("control('Replay', 'Episode').options[1]");
  EXPECT_THAT(browser.Value("card('Replay').querySelector('figcaption').innerText"),
              HasSubstr("Trial 2."));
  EXPECT_EQ(browser.Value("JSON.stringify(points('Replay', 'Fitted')[0])"),
            browser.Value("JSON.stringify(points('Replay', 'Robot')[0])"));
  // Sections count from 1, as in the picture of the rules.
  browser.Click("[...control('Trace', 'Channel').options].find((o) => o.text === 'Section')");
  const auto file = Must(RunFile::Open(scratch.Path("fitted.run"), Database::Access::kRead));
  EXPECT_EQ(std::stof(browser.Value("points('Trace', 'Robot')[0].y")),
            Must(file->ReadRobotTrials(1))[0].episodes[0].trace().values(7) + 1);
  EXPECT_THAT(browser.Value("chart('Trace').options.scales.y.title.text"), HasSubstr("1 to 9"));
  browser.Click("control('Trace', 'Save as SVG')");
  EXPECT_THAT(browser.Download("trace.svg"), HasSubstr(">Trial 2.</text>"));
  const std::string picture = "card('Replay').querySelector('canvas').toDataURL()";
  browser.Value("window.before = " + picture);
  browser.Click("control('Replay', 'Play or pause')");
  browser.Await("window.before !== " + picture);
  browser.Click("control('Replay', 'Play or pause')");

  browser.Click("control('Fitness by generation', 'Statistic').options[1]");
  browser.Click("control('Fitness by generation', 'Save as SVG')");
  const std::string svg = browser.Download("fitness-by-generation.svg");
  EXPECT_THAT(svg,
              testing::AllOf(HasSubstr(">Fitness (successes in 6)</text>"),
                             HasSubstr(">Fitness by generation</text>"),
                             HasSubstr(">fitted.run: Box push with adaptive"),
                             HasSubstr(" Best</text>"), HasSubstr(">The best of each generation"),
                             HasSubstr(">Punctuation</text>"), testing::Not(HasSubstr("NaN"))));
  browser.Click("control('Rules', 'Save as PNG')");
  const std::string png = browser.Download("rules.png");
  // 3600 pixels wide, at 23622 to the metre.
  EXPECT_EQ(absl::BytesToHexString(png.substr(16, 4)), "00000e10");
  EXPECT_EQ(absl::BytesToHexString(png.substr(37, 17)), "7048597300005c4600005c460114944341");

  AwaitFitOnPhone(browser);
  browser.Await("chart('Replay').width < 360");
  OpenTab(browser, "All runs");
  AwaitFitOnPhone(browser);
  EXPECT_EQ(browser.Complaints(), "");
}

TEST_F(Reports, DrawTheFiguresOfBothPapers) {
  Output(Punctuate({"study", SourcePath("examples/studies/paper.yaml"), "--set", "seeds=2", "--set",
                    "options.generations=20", "--set", "options.genetic.population=10", "--arm",
                    "robot_only", "--arm", "model_only"}));
  Output(Crawler("landscape", "landscape.run") +
         Command{"--controller", kWalker, "--controller", kWriggler, "--budget", "8m"});
  Output(Crawler("learn", "crawler.run") +
         Command{"--strategy", "robot_only", "--budget", "80m", "--set", "generations=1", "--set",
                 "retest_episodes=0", "--set", absl::StrCat("references.controllers=", kWalker)});
  SetChampion("crawler.run", kWriggler);
  Browser browser;
  browser.Open(Report({"crawler.run", "landscape.run", "paper.results", "--replays", "2"}));

  OpenTab(browser, "paper.yaml");
  const auto labels = [&](const std::string& title) {
    return browser.Value("chart('" + title + "').data.datasets.map((set) => set.label)");
  };
  EXPECT_EQ(labels("True fitness by generation"), "robot_only,model_only,fitness_biasing");
  EXPECT_EQ(labels("True fitness by robot trials"), "robot_only,fitness_biasing");
  EXPECT_THAT(ReadFile(scratch.Path("paper.results/curves.csv")),
              HasSubstr(browser.Value("((p) => `,${p.y.toFixed(4)},${(p.high - p.y).toFixed(4)},`)"
                                      "(points('True fitness by generation', 'model_only')[1])")));
  EXPECT_THAT(browser.Value("card('How to repeat it').textContent"), HasSubstr("# --set seeds=2"));

  OpenTab(browser, "crawler.run");
  EXPECT_EQ(browser.Value("points('Smoothed fitness', 'Reference').length > 20"), "true");
  EXPECT_EQ(browser.Value("chart('Gait').data.datasets.map((lane) => lane.data.length)"),
            "2,10,2,2,2,2,2");
  EXPECT_EQ(browser.Value("JSON.stringify(points('Replay', 'Model')[0])"),
            browser.Value("JSON.stringify(points('Replay', 'Robot')[0])"));

  // The hub and seven poles each have a foot, and the axes leave room for them around the path.
  EXPECT_EQ(browser.Value("JSON.parse(document.getElementById('data').textContent).runs[0].scene."
                          "limbs.filter((limb) => limb.x.length > 2).length"),
            "8");
  EXPECT_GT(std::stod(browser.Value(
                "points('Replay', 'Robot')[0].y - chart('Replay').options.scales.y.min")),
            0.1);

  OpenTab(browser, "landscape.run");
  const auto file = Must(RunFile::Open(scratch.Path("landscape.run"), Database::Access::kRead));
  const v1::Reading third = Must(file->ReadReadings(2, 1))[0];
  EXPECT_NEAR(std::stod(browser.Value("points('Differential fitness', 'Reference 1')[2].y")),
              third.fitness(0) - third.fitness(1), 1e-9);
  browser.Type("control('Fitness in the window', 'From')", "3");
  browser.Type("control('Fitness in the window', 'To')", "5");
  EXPECT_EQ(browser.Value("points('Fitness in the window', 'Reference 2').map((p) => p.x)"),
            "3,4,5");
  // The third round begins with the fifth trial, and the fourth column of a trace is robot_x.
  EXPECT_NEAR(std::stod(browser.Value("points('Path in the window', 'Start')[0].x")),
              Must(file->ReadRobotTrials(4))[0].episodes[0].trace().values(3), 1e-6);
  browser.Drag("card('Differential fitness').querySelector('canvas')", 0, 400);
  EXPECT_GT(std::stoi(browser.Value("points('Difference in the window', 'Reference')[0].x")), 5);
  EXPECT_EQ(browser.Complaints(), "");
}

TEST_F(Reports, DrawAnOutsideWorldAndKeepItsNamesAsText) {
  const std::string name = "<b>it's & \"mine\".run";
  WriteOutsideRun(scratch.Path(name), 10);
  Browser browser;
  browser.Open(Report({name}));
  EXPECT_EQ(browser.Value("shown('h1')[0].textContent"), name);
  EXPECT_THAT(browser.Value("shown('.title')[0].textContent"), HasSubstr(kMarkup));
  EXPECT_THAT(browser.Value("card('Controller').textContent"), HasSubstr(kMarkup));
  EXPECT_EQ(browser.Value("[window.ran, document.images.length]"), ",0");
  EXPECT_THAT(browser.Value("chart('Measured against predicted').options.scales.y.title.text"),
              HasSubstr("lower is better"));
  EXPECT_EQ(browser.Value("points('Values', '').map((p) => p.y)"), "-0.5,0.25");
  EXPECT_EQ(browser.Value("chart('Reference fitness').legend.legendItems.map((item) => item.text)"),
            "Reference 1,Reference 2,Gate shut,Relocated or recharged");
  EXPECT_EQ(browser.Value("points('Replay', 'Robot').map((p) => p.x)"), "0,2");
  browser.Click("control('Replay', 'Channel').options[1]");
  EXPECT_EQ(browser.Value("points('Replay', 'Robot').map((p) => p.y)"), "1,-2,3");
  EXPECT_THAT(browser.Value("card('Replay').innerText"), HasSubstr("the model is outside"));
  EXPECT_EQ(browser.Complaints(), "");
}

TEST_F(Reports, HoldABoundedAndEvenSampleOfALongRun) {
  constexpr int kTrials = 3 * report::kMostViewRows + 7;
  WriteOutsideRun(scratch.Path("long.run"), kTrials);
  const v1::RunView view = Must(report::ViewRun(scratch.Path("long.run"), {.replays = 5}));
  ASSERT_EQ(view.trials_size(), report::kMostViewRows);
  uint64_t before = 0;
  for (const v1::TrialRecord& trial : view.trials()) {
    ASSERT_GT(trial.id(), before);
    ASSERT_LT(trial.id() - std::exchange(before, trial.id()), kTrials / 100);
  }
  EXPECT_EQ(before, kTrials);
  ASSERT_EQ(view.replays_size(), 5);
  EXPECT_EQ(view.replays(4).trial(), kTrials);
}

TEST_F(Reports, RecomputeTheTraceThatADriftingRobotWouldHaveGiven) {
  Summary(LearnSmall("a.run") + Command{"--gap", "battery"});
  const auto file = Must(RunFile::Open(scratch.Path("a.run"), Database::Access::kRead));
  const v1::Episode stored = Must(file->ReadRobotTrials(29))[0].episodes[0];
  ASSERT_FALSE(stored.has_trace());
  const v1::Replay replay = Must(report::ViewEpisode(scratch.Path("a.run"), 30, 0));
  EXPECT_TRUE(replay.recomputed());
  EXPECT_EQ(replay.robot().values().size(), (stored.steps() + 1) * 11 * sizeof(float));
  EXPECT_THAT(Must(report::ViewEpisode(scratch.Path("a.run"), 30, 6)).note(), HasSubstr("no such"));
}

TEST_F(Reports, LeaveAGoingOrKilledRunAsItWouldHaveBeen) {
  const auto executor = Start(Executor(20'000));
  const auto learner = Start(LearnSmall("a.run") + Command{"--robot", AwaitAddress(*executor)});
  AwaitAddress(*learner);
  ASSERT_TRUE(Eventually([&] { return Export("a.run", {"--table", "episodes"}).size() > 1; }));
  Report({"a.run", "--replays", "1"});
  learner->Signal(SIGKILL);
  learner->Wait();
  const auto stored = [&] {
    return ReadFile(scratch.Path("a.run")) + ReadFile(scratch.Path("a.run-wal"));
  };
  const std::string before = stored();
  Report({"a.run", "--replays", "1"});
  EXPECT_GT(Export("a.run", {"--table", "trials"}).size(), 1);
  EXPECT_TRUE(stored() == before);
  EXPECT_EQ(Outcome(Summary(Resume("a.run"))), Outcome(Summary(LearnSmall("b.run"))));
}

TEST_F(Reports, RefuseBadInputAndOverwriteNothing) {
  WriteOutsideRun(scratch.Path("a.run"), 2);
  const std::string run = ReadFile(scratch.Path("a.run"));
  scratch.Write("notes.txt", "Not a run.");
  const std::pair<Command, const char*> cases[] = {
      {{"report", "a.run", "-o", "a.run"}, "is not a report"},
      {{"report", "a.run", "missing.run", "-o", "new"}, "cannot open the run file missing.run"},
      {{"report", "notes.txt", "-o", "new"}, "not a Punctuate run file"},
      {{"report", "study.yaml", "-o", "new"}, "study.results holds no finished study"},
      {{"report", "a.run", "-o", "nowhere/new"}, "cannot write nowhere/new"},
      {{"report", "a.run", "--trials", "9-3", "-o", "new"}, "--trials 9-3: must be"},
      {{"export", "a.run"}, "--table or --champion"},
      {{"export", "a.run", "--table", "chairs", "-o", "new"}, "must be one of generations"},
      {{"export", "a.run", "--table", "trials", "-o", "a.run"}, "exists already"},
      {{"export", "a.run", "--champion", "sketch", "-o", "new"}, "try --champion header"},
      {{"learn", Paper(), "--run", "new", "--dashboard", "0.0.0.0:80"}, "must be a port"},
  };
  for (const auto& [arguments, cause] : cases) {
    const Finished finished = Run(Punctuate(arguments));
    EXPECT_EQ(finished.status, 2) << cause;
    EXPECT_THAT(finished.err, HasSubstr(cause));
    EXPECT_FALSE(std::filesystem::exists(scratch.Path("new"))) << cause;
  }
  EXPECT_TRUE(ReadFile(scratch.Path("a.run")) == run);
}

}  // namespace
}  // namespace punctuate
