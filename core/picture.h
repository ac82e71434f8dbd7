// Shorthand for making pictures.
#pragma once

#include <initializer_list>
#include <string>

#include "punctuate/v1/picture.pb.h"

namespace punctuate::picture {

// The page's own colours, which stay apart under colour blindness.
constexpr char kBlue[] = "#0072b2";
constexpr char kGreen[] = "#009e73";
constexpr char kOrange[] = "#e69f00";
constexpr char kGrey[] = "#5b6673";

struct Bounds {
  float left;
  float right;
  float bottom;
  float top;
};

v1::Pen Pen(const std::string& colour, float width = 0, std::initializer_list<float> dash = {});

v1::Polygon Outlined(const Bounds& rectangle, const v1::Pen& edge);
v1::Polygon Filled(const Bounds& rectangle, const std::string& colour, float opacity = 1);
v1::Polygon Disc(double x, double y, double radius);

v1::Label Label(float x, float y, const std::string& text, const std::string& colour = "");

v1::Picture::Axis Axis(const std::string& title, float min, float max);

}  // namespace punctuate::picture
