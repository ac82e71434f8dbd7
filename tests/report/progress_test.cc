// Whether the robot is getting better, as a report shows it.
#include <absl/strings/escaping.h>

#include "learner/report/history.h"
#include "learner/report/run_view.h"
#include "tests/report/runs.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

constexpr char kProgress[] = "'Champion by robot time'";

class Progress : public Reports {
 protected:
  static std::string Points(const std::string& label) {
    return absl::StrCat("points(", kProgress, ", '", label, "')");
  }

  // The veer in the fit that a trial is replayed with.
  double FittedVeer(RunFile& file, uint64_t trial) const {
    const v1::Replay replay = Must(report::ViewEpisode(file.path(), trial, 0));
    const auto fit = Must(report::FitAtTrial(file, Must(file.ReadCheckpoint()), trial)).value();
    EXPECT_TRUE(replay.has_fitted());
    EXPECT_EQ(replay.fitted_after(), fit.trials());
    for (const v1::FittedParameter& parameter : fit.champion().parameters()) {
      if (parameter.name() == "forward_veer") return std::abs(parameter.mean());
    }
    return NAN;
  }
};

TEST_F(Progress, ShowsEstimatesAChangeAndARetest) {
  const v1::RunSummary breaks =
      Summary(Learn(SourcePath("examples/box_push.yaml"), "breaks.run") +
              Command{"--gap", "breaks", "--seed", "2", "--budget", "40m", "--set",
                      "islands.effort=0.02", "--set", "box_push.simulation.breaks_after=18m"});
  ASSERT_EQ(breaks.alarms(), 1);
  const v1::RunSummary rough =
      Summary(Learn(SourcePath("examples/rough.yaml"), "rough.run") +
              Command{"--budget", "15s", "--set", "controller.computing=0.2s"});
  Summary(LearnSmall("retest.run") + Command{"--set", "retest_episodes=12"});
  Browser browser;
  browser.Open(Report({"breaks.run", "rough.run", "retest.run", "--replays", "9"}));
  const auto number = [&](const std::string& expression) {
    return std::stod(browser.Value(expression));
  };

  OpenTab(browser, "breaks.run");
  EXPECT_EQ(browser.Value("shown('.card h3').slice(0, 2).map((title) => title.textContent)"),
            "Champion by robot time,Measured against predicted");
  EXPECT_GT(number("new Set(" + Points("Champion") + ".map((p) => p.y)).size"), 5);
  EXPECT_NEAR(number(Points("Champion") + ".at(-1).high"), breaks.interval().high(), 1e-9);
  EXPECT_NEAR(number(Points("Champion") + ".at(-1).x"), breaks.robot_minutes(), 1e-6);
  EXPECT_EQ(number(Points("Robot episodes") + ".length"), breaks.robot_episodes());
  // The controller that needed no robot is rated once for the healthy robot, and once after.
  EXPECT_NE(number(Points("No robot") + "[0].y"), number(Points("No robot") + "[1].y"));
  EXPECT_GT(number(Points("No robot") + "[1].x"), 18);
  EXPECT_THAT(browser.Value(absl::StrCat("legend(", kProgress, ")")),
              HasSubstr("Robot found changed"));
  const auto file = Must(RunFile::Open(scratch.Path("breaks.run"), Database::Access::kRead));
  EXPECT_THAT(browser.Value("shown('.note')[0].innerText"),
              HasSubstr(absl::StrCat("changed after trial ",
                                     Must(file->ReadCheckpoint()).outdated_trials(), ",")));
  // Only the damaged robot veers.
  for (const uint64_t trial : {1, 12}) EXPECT_LT(FittedVeer(*file, trial), 0.05);
  EXPECT_NEAR(FittedVeer(*file, breaks.robot_trials()), 0.3, 0.05);

  EXPECT_THAT(browser.Value("card('Replay').innerText"),
              HasSubstr(absl::StrCat("holds 3 of the ", breaks.robot_episodes(),
                                     " episodes, from trials ", breaks.robot_trials() / 3, ", ")));
  const std::string more = browser.Value("card('Replay').querySelector('code').textContent");

  OpenTab(browser, "rough.run");
  EXPECT_EQ(browser.Value(Points("Robot episodes") + ".map((p) => p.x)"), "5,10,15");
  EXPECT_NEAR(number(Points("Champion") + ".at(-1).y"), rough.estimated_fitness(), 1e-9);
  EXPECT_NEAR(number(Points("No robot") + "[0].y"), number(Points("Robot episodes") + "[0].y"),
              1e-9);
  EXPECT_EQ(number("points('Measured against predicted', 'Trials').length"), 3);

  OpenTab(browser, "retest.run");
  const auto retested = Must(RunFile::Open(scratch.Path("retest.run"), Database::Access::kRead));
  const v1::TrialRecord retest = Must(retested->ReadTrials(0, -1)).back();
  ASSERT_EQ(retest.episodes_scored(), 12);
  EXPECT_NEAR(number(Points("Retest") + "[0].y"), retest.robot_fitness(), 1e-9);
  EXPECT_EQ(number(Points("Robot trials") + ".length") + 1, retest.id());
  EXPECT_THAT(browser.Value("legend('Fitness by robot time')"),
              HasSubstr("Retest of the champion"));

  Output({"sh", "-c",
          absl::StrCat("punctuate() { '", ProgramPath("punctuate"), "' \"$@\"; }; ", more)});
  browser.Open("file://" + scratch.Path("report.html"));
  EXPECT_THAT(browser.Value("card('Replay').innerText"), HasSubstr("from trials 1–10."));
  EXPECT_EQ(browser.Complaints(), "");
}

// Debian has no driver for Firefox, so a script in the page presses the buttons.
TEST_F(Progress, IsSavedByFirefoxToo) {
  WriteOutsideRun(scratch.Path("a.run"), 3);
  Report({"a.run"});
  scratch.Write("page.html", ReadFile(scratch.Path("report.html")) + R"(<script type="module">
      for (const button of document.querySelector(".saves").children) button.click();</script>)");
  const Scratch profile;
  profile.Write("user.js", absl::StrCat(R"(user_pref("browser.download.folderList", 2);
      user_pref("browser.download.dir", ")",
                                        scratch.Path(), R"(");
      user_pref("browser.download.alwaysOpenPanel", false);
      user_pref("network.dns.disabled", true);
      user_pref("browser.preonboarding.enabled", false);)"));
  const Process firefox(
      {"env", "HOME=" + profile.Path(), "firefox-esr", "--headless", "--offline", "--no-remote",
       "--profile", profile.Path(), "file://" + scratch.Path("page.html")},
      scratch.Path());
  const auto saved = [&](const std::string& format) {
    return ReadFile(scratch.Path("champion-by-robot-time." + format));
  };
  ASSERT_TRUE(Eventually([&] {
    return saved("svg").ends_with("</svg>") && saved("png").find("IEND") != std::string::npos;
  }));
  EXPECT_THAT(saved("svg"),
              testing::AllOf(HasSubstr(">Champion by robot time</text>"),
                             HasSubstr(">a.run: Pendulum"), testing::Not(HasSubstr("NaN"))));
  EXPECT_EQ(absl::BytesToHexString(saved("png").substr(16, 4)), "00000e10");
  // A blank picture of that size takes 176 kB.
  EXPECT_GT(saved("png").size(), 280'000);
}

}  // namespace
}  // namespace punctuate
