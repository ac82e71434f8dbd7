#include "tests/report/browser.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <google/protobuf/util/json_util.h>
#include <httplib.h>
#include <unistd.h>

#include <regex>
#include <stdexcept>

#include "core/wait.h"

namespace punctuate {
namespace {

constexpr char kElementKey[] = "element-6066-11e4-a52e-4f735466cecf";

constexpr char kFinders[] = R"js(
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
  const card = (title) => shown(".card").find((e) => e.querySelector("h3").textContent === title);
  const chart = (title) => Chart.getChart(card(title).querySelector("canvas"));
  const points = (title, label) => chart(title).data.datasets.find((set) => set.label.startsWith(label)).data;
  const legend = (title) => chart(title).legend.legendItems.map((item) => item.text);
  const control = (title, name) => card(title).querySelector(`[aria-label="${name}"]`);
)js";

std::string JsonString(const std::string& text) {
  google::protobuf::Value value;
  value.set_string_value(text);
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(value, &json).ok()) {
    throw std::runtime_error("not text: " + text);
  }
  return json;
}

}  // namespace

Browser::Browser()
    : driver_(
          {"env", "TMPDIR=" + folder_.Path(), "HOME=" + folder_.Path(), "chromedriver", "--port=0"},
          folder_.Path()) {
  std::string log;
  std::smatch match;
  Eventually([&] {
    log = driver_.out();
    return std::regex_search(log, match, std::regex(R"(successfully on port (\d+)\.)")) ||
           !driver_.Running();
  });
  if (match.empty()) throw std::runtime_error("chromedriver did not start: " + driver_.err());
  port_ = std::stoi(match.str(1));
  // Over a pipe, the browser ends with the driver. It looks up no name, and as root has no sandbox.
  const auto session = Post(
      "", absl::StrFormat(R"({"capabilities": {"alwaysMatch": {
      "goog:loggingPrefs": {"browser": "WARNING"},
      "goog:chromeOptions": {
        "prefs": {"download.default_directory": %s,
                  "profile.default_content_setting_values.automatic_downloads": 1},
        "args": ["--headless", "--disable-gpu", "--remote-debugging-pipe", "--window-size=1366,900",
                 "--disable-dev-shm-usage", "--disable-component-update",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"%s]}}}})",
                          JsonString(folder_.Path()), geteuid() == 0 ? R"(, "--no-sandbox")" : ""));
  session_ += "/" + session.struct_value().fields().at("sessionId").string_value();
}

Browser::~Browser() { httplib::Client("127.0.0.1", port_).Delete(session_); }

google::protobuf::Value Browser::Post(const std::string& path, const std::string& json) const {
  httplib::Client client("127.0.0.1", port_);
  client.set_read_timeout(120);
  const auto response = client.Post(session_ + path, json, "application/json");
  google::protobuf::Struct answer;
  if (!response || response->status != 200 ||
      !google::protobuf::util::JsonStringToMessage(response->body, &answer).ok()) {
    throw std::runtime_error(
        absl::StrCat(path, " ", json.substr(json.size() - std::min<size_t>(json.size(), 300)), ": ",
                     response ? response->body.substr(0, 400) : "no answer"));
  }
  return answer.fields().at("value");
}

google::protobuf::Value Browser::Evaluate(const std::string& expression) {
  const std::string script = JsonString(absl::StrCat(kFinders, "return ", expression));
  return Post("/execute/sync", absl::StrCat(R"({"args": [], "script": )", script, "}"));
}

void Browser::Open(const std::string& url) {
  Post("/url", absl::StrCat(R"({"url": )", JsonString(url), "}"));
  Await("shown('h1').length > 0");
}

void Browser::SetWidth(int pixels) {
  Post("/goog/cdp/execute", absl::StrFormat(R"({"cmd": "Emulation.setDeviceMetricsOverride",
      "params": {"width": %d, "height": 800, "deviceScaleFactor": 1, "mobile": false}})",
                                            pixels));
}

std::string Browser::Value(const std::string& expression) {
  return Evaluate("String(" + expression + ")").string_value();
}

void Browser::Await(const std::string& expression) {
  // Each question costs the browser some milliseconds.
  if (Eventually([&] { return Value(expression) == "true" || !Sleep(0.05, {}); })) return;
  throw std::runtime_error("never true: " + expression + "\n" + Complaints());
}

std::string Browser::Element(const std::string& expression) {
  const auto found =
      Evaluate(absl::StrCat("((e) => (e.scrollIntoView({block: 'center'}), e))(", expression, ")"));
  return found.struct_value().fields().at(kElementKey).string_value();
}

void Browser::Click(const std::string& expression) {
  Post("/element/" + Element(expression) + "/click", "{}");
}

void Browser::Type(const std::string& expression, const std::string& text) {
  // Control-A, the text, and Enter.
  Post("/element/" + Element(expression) + "/value",
       absl::StrCat(R"({"text": )", JsonString("\uE009a\uE000" + text + "\uE007"), "}"));
}

void Browser::Drag(const std::string& expression, int from, int to) {
  const std::string origin = absl::StrFormat(R"({"%s": "%s"})", kElementKey, Element(expression));
  Post("/actions", absl::StrFormat(R"({"actions": [{"type": "pointer", "id": "mouse", "actions": [
      {"type": "pointerMove", "origin": %s, "x": %d, "y": 0}, {"type": "pointerDown", "button": 0},
      {"type": "pointerMove", "origin": %s, "x": %d, "y": 0}, {"type": "pointerUp", "button": 0}]}]})",
                                   origin, from, origin, to));
}

std::string Browser::Complaints() {
  std::string lines;
  const google::protobuf::Value log = Post("/se/log", R"({"type": "browser"})");
  for (const auto& entry : log.list_value().values()) {
    const std::string& message = entry.struct_value().fields().at("message").string_value();
    // A page keeps asking for a learner that has gone.
    if (message.find("/state?") != std::string::npos &&
        message.find("net::ERR_") != std::string::npos)
      continue;
    absl::StrAppend(&lines, message, "\n");
  }
  return lines;
}

std::string Browser::Download(const std::string& name) const {
  if (Eventually([&] { return !ReadFile(folder_.Path(name)).empty(); })) {
    return ReadFile(folder_.Path(name));
  }
  throw std::runtime_error("the page did not save " + name);
}

}  // namespace punctuate
