#include <absl/strings/substitute.h>
#include <google/protobuf/text_format.h>

#include <numbers>

#include "punctuate/v1/skeleton.pb.h"
#include "tests/report/browser.h"
#include "tests/report/runs.h"

namespace punctuate {
namespace {

// Whether the figure has a dark pixel at this place of the side view.
std::string Inked(const std::string& title, double x, double z) {
  // It reads a copy, since the browser warns of reading one canvas again and again.
  return absl::Substitute(R"(((c) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      const [x, y] = [c.scales.x.getPixelForValue($1), c.scales.y.getPixelForValue($2)];
      copy.drawImage(c.canvas, -Math.floor(x), -Math.floor(y));
      const [red, , , alpha] = copy.getImageData(0, 0, 1, 1).data;
      return alpha > 200 && red < 100;
    })(chart("$0")))",
                          title, x, z);
}

TEST_F(Reports, DrawTheBodyByItsJoints) {
  WriteOutsideRun(scratch.Path("a.run"), 1);
  // An arm 1 m long on a shoulder 2 m up, with a forearm whose joint nothing measures.
  v1::BodyRecord record;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(R"(
      skeleton {
        joints { axis: [0, 1, 0] anchor: [0, 0, 2] channel: "angle" }
        joints { parent: 1 axis: [0, 1, 0] anchor: [1, 0, 2] channel: "elbow" }
        sticks { joint: 1 start: [0, 0, 2] end: [1, 0, 2] }
        sticks { joint: 2 start: [1, 0, 2] end: [2, 0, 2] }
      }
      channels: ["time", "angle", "elbow"])",
                                                            &record));
  const float rows[] = {0, 0, std::numbers::pi / 2, 1, 0, 0};
  record.set_champion(rows, sizeof rows);
  {
    const auto file = Must(RunFile::Open(scratch.Path("a.run"), Database::Access::kWrite));
    ASSERT_OK(file->database().Write("CREATE TABLE body (message BLOB)"));
    ASSERT_OK(
        file->database().Write("INSERT INTO body VALUES (?)", Blob{record.SerializeAsString()}));
    ASSERT_OK(file->database().Commit());
  }
  Browser browser;
  browser.Open(Report({"a.run"}));
  // The episode ends at an angle of 0.3.
  browser.Await(Inked("Body", 1.5 * std::cos(0.3), 2 - 1.5 * std::sin(0.3)));
  EXPECT_EQ(browser.Value(Inked("Body", 1.5, 2)), "false");
  const std::string champion = "Champion on the model";
  browser.Await(Inked(champion, 1, 1.5));
  browser.Drag("card('" + champion + "').querySelector('input')", 0, 400);
  browser.Await(Inked(champion, 1.5, 2));
  EXPECT_EQ(browser.Value(Inked(champion, 1, 1.5)), "false");
  EXPECT_EQ(browser.Complaints(), "");
}

}  // namespace
}  // namespace punctuate
