#include "learner/report/dashboard.h"

#include <httplib.h>

#include <csignal>

#include "learner/run/service.h"
#include "tests/report/browser.h"
#include "tests/report/runs.h"

namespace punctuate {
namespace {

using testing::HasSubstr;

class Dashboards : public Reports {
 protected:
  // Of a run file that nobody is writing, with a status that the test sets.
  std::unique_ptr<report::Dashboard> Serve(const std::string& run) {
    board.Update([&](v1::RunStatus& status) {
      status.set_state(v1::RunStatus::ON_ROBOT);
      status.set_run_file(scratch.Path(run));
      v1::RobotStatus& robot = *status.add_robots();
      robot.set_address("bench:7421");
      robot.set_state(v1::RobotStatus::READY);
    });
    return Must(report::Dashboard::Start(0, board));
  }

  StatusBoard board;
};

TEST_F(Dashboards, FollowALearnerFromItsStartToItsEnd) {
  Browser browser;
  auto executor = Start(Executor(2000));
  const std::string robot = AwaitAddress(*executor);
  const auto learner =
      Start(LearnSmall("live.run") +
            Command{"--robot", robot, "--set", "generations=3000", "--dashboard", "0"});
  const std::string address = AwaitAddress(*learner);
  browser.Open(learner->AwaitLog(R"(Dashboard at (\S+/))"));
  browser.Await("Boolean(chart('Replay'))");
  const std::string generation = std::to_string(Ask("pause", address).generation());
  browser.Await(
      "document.title.startsWith('Paused') && "
      "points('Fitness by generation', 'Model').length === " +
      generation);
  EXPECT_THAT(browser.Value("shown('.robot')[0].innerText"), HasSubstr("Ready"));

  browser.Type("control('Replay', 'Trial')", "1");
  browser.Type("control('Replay', 'Episode')", "2");
  browser.Await("card('Replay').innerText.includes('Trial 1, episode 2.')");
  EXPECT_EQ(browser.Value("points('Replay', 'Model').length > 10"), "true");
  browser.Type("control('Replay', 'Trial')", "9999");
  browser.Await("card('Replay').innerText.includes('no such episode')");
  EXPECT_EQ(browser.Value("control('Replay', 'Episode').value"), "1");
  browser.Click("control('Replay', 'Follow the newest')");
  browser.Await("Boolean(card('Replay').querySelector('figcaption').innerText)");
  const std::string newest = browser.Value("control('Replay', 'Trial').value");

  executor->Signal(SIGKILL);
  executor->Wait();
  browser.Await("shown('.robot .badge')[0].textContent === 'Lost'");
  EXPECT_THAT(browser.Value("shown('#alarm')[0].innerText"),
              HasSubstr(robot + " is lost: " + kConnectionLost));
  executor = Start(Executor(2000, robot));
  browser.Await("shown('.robot .badge')[0].textContent === 'Ready'");
  Output(Pasted(browser.Value("shown('.note code')[0].textContent")));
  browser.Await("control('Replay', 'Trial').valueAsNumber > " + newest);

  Ask("stop", address);
  EXPECT_EQ(learner->Wait(), 0);
  browser.Await("document.title.startsWith('Stopped')");
  EXPECT_THAT(browser.Value("shown('.note')[1].innerText"), HasSubstr("punctuate report"));

  // The page carries on with the resumed run, which finds its way to the same port.
  const auto resumed = Start(
      Pasted(browser.Value("shown('.note code')[0].textContent") + " --listen 0 --budget 2999h"));
  browser.Await(
      "!document.title.startsWith('Stopped') && card('How to repeat "
      "it').innerText.includes('Resumed')");
  EXPECT_THAT(browser.Value("card('How to repeat it').textContent"), HasSubstr("budget: 2999h"));
  EXPECT_EQ(browser.Value("Boolean(control('Replay', 'Trial'))"), "true");
  EXPECT_EQ(browser.Complaints(), "");
}

TEST_F(Dashboards, StatusSaysHowLongTheLearnerWillThink) {
  board.Update([](v1::RunStatus& status) {
    status.set_state(v1::RunStatus::SEARCHING);
    status.set_thinking_seconds(11.2);
  });
  RunControl control;
  RobotPool robots(RobotPool::Options{});
  LearnerService service(control, board, robots);
  const auto server = Must(RpcServer::Start({"0"}, &service));
  EXPECT_THAT(Output(Punctuate({"status", server->address()})),
              HasSubstr("thinking, at most 12 s more"));
}

TEST_F(Dashboards, ShowTheArenaLiveAndCallForHelp) {
  Summary(LearnSmall("a.run") + Command{"--strategy", "model_only"});
  auto dashboard = Serve("a.run");
  Browser browser;
  browser.Open(dashboard->url());
  EXPECT_THAT(browser.Value("card('Replay').innerText"), HasSubstr("No episode has been run"));
  EXPECT_EQ(browser.Value("shown('#alarm').length"), "0");

  const auto move_to = [&](float time, float x) {
    const std::vector<float> row = {time, x, 0.5, 0, 0, 0, 0, NAN, 0, 0, 0};
    board.Update([&](v1::RunStatus& status) {
      status.mutable_robots(0)->mutable_live()->Assign(row.begin(), row.end());
    });
  };
  const std::string trail = "(card('Live') && String(points('Live', 'bench').map((p) => p.x)))";
  move_to(1, -1);
  browser.Await(trail + " === '-1'");
  move_to(2, -0.5);
  browser.Await(trail + " === '-1,-0.5'");
  move_to(0, 0.75);
  browser.Await(trail + " === '0.75'");

  browser.Value("scrollTo(0, 1500)");
  board.Update([&](v1::RunStatus& status) {
    status.mutable_robots(0)->set_state(v1::RobotStatus::NEEDS_HELP);
    status.mutable_robots(0)->set_reason(kMarkup);
    status.set_help("recharge the robot");
    status.set_gate("the references are alike");
  });
  browser.Await("document.title.includes('HELP NEEDED')");
  EXPECT_THAT(browser.Value("document.elementFromPoint(5, 5).closest('#alarm').textContent"),
              testing::AllOf(HasSubstr(kMarkup), HasSubstr("Recharge the robot")));
  EXPECT_THAT(browser.Value("shown('.note')[0].innerText"), HasSubstr("the references are alike"));
  board.Update([&](v1::RunStatus& status) {
    status.mutable_robots(0)->set_state(v1::RobotStatus::FAULT);
    status.set_continue_command("punctuate continue 127.0.0.1:9 --tls /my_keys");
  });
  browser.Await(
      "shown('#alarm code')[0]?.textContent === 'punctuate continue 127.0.0.1:9 --tls /my_keys'");
  board.Update([&](v1::RunStatus& status) {
    status.mutable_robots(0)->set_state(v1::RobotStatus::READY);
    status.clear_help();
  });
  browser.Await("shown('#alarm').length === 0");
  board.Update([&](v1::RunStatus& status) {
    status.set_state(v1::RunStatus::SEARCHING);
    status.set_thinking_seconds(11.2);
  });
  browser.Await("shown('.badge')[0].textContent === 'Thinking, at most 12 s more'");
  EXPECT_EQ(browser.Complaints(), "");

  dashboard.reset();
  browser.Await(
      "Boolean(shown('#alarm')[0]?.innerText.includes('does not answer: it has been killed'))");
}

TEST_F(Dashboards, AnswerOnlyReadsUnderTheirOwnName) {
  WriteOutsideRun(scratch.Path("a.run"), 1);
  const auto dashboard = Serve("a.run");
  const std::string port = std::to_string(dashboard->port());
  httplib::Client client("127.0.0.1", dashboard->port());
  for (const char* path : {"/", "/state?history", "/replay?trial=1&episode=0"}) {
    for (const std::string& host :
         std::vector<std::string>{"127.0.0.1:" + port, "LocalHost:" + port, "localhost:1"}) {
      EXPECT_EQ(client.Get(path, {{"Host", host}})->status, 200) << host << path;
    }
    for (const std::string& host : std::vector<std::string>{
             "other.test:" + port, "localhost.other.test:" + port, "127.0.0.1.other.test", ""}) {
      const auto response = client.Get(path, {{"Host", host}});
      EXPECT_EQ(response->status, 403) << host << path;
      EXPECT_THAT(response->body, testing::StartsWith("This dashboard answers only"));
    }
  }
  EXPECT_EQ(client.Post("/state")->status, 405);
  EXPECT_EQ(client.Get("/a.run")->status, 404);
  EXPECT_EQ(client.Get("/replay?trial=-1&episode=x")->status, 400);
}

TEST_F(Dashboards, NeverStopARunOrShareAPort) {
  const auto first = Serve("unread.run");
  const std::string taken = std::to_string(first->port());
  const Finished moved = Run(LearnSmall("a.run") + Command{"--dashboard", taken});
  EXPECT_EQ(moved.status, 0);
  EXPECT_THAT(moved.err, HasSubstr("(port " + taken + " is taken)"));
  EXPECT_THAT(Run(LearnSmall("b.run") + Command{"--dashboard", "off"}).err,
              testing::Not(HasSubstr("Dashboard at")));
}

}  // namespace
}  // namespace punctuate
