#include "tasks/crawler/random_body.h"

#include <absl/strings/str_format.h>
#include <mujoco/mujoco.h>

#include <array>
#include <cmath>
#include <numbers>
#include <vector>

#include "core/random.h"
#include "tasks/crawler/interpreter.h"

namespace punctuate::crawler {
namespace {

using Point = std::array<double, 3>;

constexpr int kHub = -1;
// Three poles leave the hub, far apart, so that the robot seldom overturns.
constexpr int kLimbs = 3;
constexpr int kLongestChain = 3;
constexpr double kHubRadius = 0.04;

// A servo, the pole that it turns, and the weight and foot at that pole's tip.
#if mjVERSION_HEADER < 300
constexpr char kOnlyListedContacts[] = R"(<option collision="predefined"/>)";
#else
constexpr char kOnlyListedContacts[] = R"(<default><geom contype="0" conaffinity="0"/></default>)";
#endif

struct Link {
  int parent = kHub;
  int depth = 1;
  double bearing = 0;
  // From the parent's joint.
  Point joint{};
  Point axis{};
  Point tip{};
};

std::vector<Link> DrawLinks(Random random) {
  constexpr double kCircle = 2 * std::numbers::pi;
  const double first_bearing = random.Uniform(0, kCircle);
  std::vector<Link> links(kServos);
  for (int i = 0; i < kServos; ++i) {
    Link& link = links[i];
    if (i < kLimbs) {
      link.bearing = first_bearing + i * kCircle / kLimbs + random.Uniform(-0.4, 0.4);
      link.joint = {kHubRadius * std::cos(link.bearing), kHubRadius * std::sin(link.bearing), 0};
    } else {
      do {
        link.parent = random.Below(i);
      } while (links[link.parent].depth == kLongestChain);
      const Link& parent = links[link.parent];
      link.depth = parent.depth + 1;
      link.bearing = parent.bearing + random.Uniform(-1.2, 1.2);
      link.joint = parent.tip;
    }
    const double slope = random.Uniform(-0.5, 0.1);
    const double length = random.Uniform(0.04, 0.07);
    // The axis is square to the pole. With no roll the servo lifts it, and at a right angle sweeps.
    const double roll = random.Uniform(0, std::numbers::pi);
    const double cos = std::cos(link.bearing);
    const double sin = std::sin(link.bearing);
    const double lean = std::sin(slope) * std::sin(roll);
    link.tip = {length * cos * std::cos(slope), length * sin * std::cos(slope),
                length * std::sin(slope)};
    link.axis = {-sin * std::cos(roll) - cos * lean, cos * std::cos(roll) - sin * lean,
                 std::cos(slope) * std::sin(roll)};
  }
  return links;
}

std::string PointText(const Point& point) {
  return absl::StrFormat("%.4f %.4f %.4f", point[0], point[1], point[2]);
}

std::string LinksOn(int parent, const std::vector<Link>& links) {
  std::string xml;
  for (int i = 0; i < kServos; ++i) {
    if (links[i].parent != parent) continue;
    absl::StrAppendFormat(&xml, R"(<body pos="%2$s">
<joint name="servo%1$d" axis="%3$s"/>
<geom name="foot%1$d" pos="%4$s" size="0.015" mass="0.05"/>
%5$s</body>
)",
                          i, PointText(links[i].joint), PointText(links[i].axis),
                          PointText(links[i].tip), LinksOn(i, links));
  }
  return xml;
}

}  // namespace

std::string RandomBody(uint64_t seed) {
  // Listing the contacts spares MuJoCo's search for them, which is a sixth of a step.
  std::string pairs;
  std::string actuators;
  for (int i = 0; i <= kServos; ++i) {
    absl::StrAppend(&pairs, R"(<pair geom1="carpet" geom2="foot)", i, "\"/>\n");
    if (i < kServos) absl::StrAppend(&actuators, R"(<position joint="servo)", i, "\"/>\n");
  }
  return absl::StrFormat(R"(<mujoco>
%s
<worldbody>
<body>
<freejoint/>
<inertial pos="0 0 0" mass="0.15" diaginertia="2e-4 2e-4 3e-4"/>
<geom name="foot%d" size="0.015"/>
%s</body>
</worldbody>
<contact>
%s</contact>
<actuator>
%s</actuator>
</mujoco>
)",
                         kOnlyListedContacts, kServos,
                         LinksOn(kHub, DrawLinks(Random(Derive(seed, "body")))), pairs, actuators);
}

}  // namespace punctuate::crawler
