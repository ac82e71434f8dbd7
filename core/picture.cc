#include "core/picture.h"

#include <cmath>
#include <numbers>

namespace punctuate::picture {
namespace {

v1::Polygon Corners(const Bounds& bounds) {
  v1::Polygon polygon;
  for (const float x : {bounds.left, bounds.right, bounds.right, bounds.left}) polygon.add_x(x);
  for (const float y : {bounds.top, bounds.top, bounds.bottom, bounds.bottom}) polygon.add_y(y);
  return polygon;
}

}  // namespace

v1::Pen Pen(const std::string& colour, float width, std::initializer_list<float> dash) {
  v1::Pen pen;
  pen.set_colour(colour);
  pen.set_width(width);
  pen.mutable_dash()->Add(dash.begin(), dash.end());
  return pen;
}

v1::Polygon Outlined(const Bounds& rectangle, const v1::Pen& edge) {
  v1::Polygon polygon = Corners(rectangle);
  *polygon.mutable_edge() = edge;
  return polygon;
}

v1::Polygon Filled(const Bounds& rectangle, const std::string& colour, float opacity) {
  v1::Polygon polygon = Corners(rectangle);
  polygon.set_fill(colour);
  polygon.set_fill_opacity(opacity);
  return polygon;
}

v1::Polygon Disc(double x, double y, double radius) {
  constexpr int kSides = 24;
  v1::Polygon disc;
  for (int i = 0; i < kSides; ++i) {
    const double angle = 2 * std::numbers::pi * i / kSides;
    disc.add_x(static_cast<float>(x + radius * std::cos(angle)));
    disc.add_y(static_cast<float>(y + radius * std::sin(angle)));
  }
  return disc;
}

v1::Label Label(float x, float y, const std::string& text, const std::string& colour) {
  v1::Label label;
  label.set_x(x);
  label.set_y(y);
  label.set_text(text);
  label.set_colour(colour);
  return label;
}

v1::Picture::Axis Axis(const std::string& title, float min, float max) {
  v1::Picture::Axis axis;
  axis.set_title(title);
  axis.set_min(min);
  axis.set_max(max);
  return axis;
}

}  // namespace punctuate::picture
