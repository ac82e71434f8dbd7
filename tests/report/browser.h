#pragma once

#include <google/protobuf/struct.pb.h>

#include <string>

#include "tests/support/process.h"

namespace punctuate {

// Headless Chromium, through ChromeDriver. Every failure throws.
class Browser {
 public:
  Browser();
  ~Browser();

  // Returns once the page has drawn its heading.
  void Open(const std::string& url);
  void SetWidth(int pixels);

  // The value of a JavaScript expression, as a string. It may use card(title), chart(title),
  // legend(title), control(title, name) and points(title, label), which find what is shown.
  std::string Value(const std::string& expression);
  // Waits until the expression is true.
  void Await(const std::string& expression);

  // These act as a person would, on the element that the expression gives.
  void Click(const std::string& expression);
  void Type(const std::string& expression, const std::string& text);
  // From and to so many pixels right of the element's centre.
  void Drag(const std::string& expression, int from, int to);

  // Warnings and errors since the last call, one on each line.
  std::string Complaints();
  // The contents of a file that the page has saved, once it is there.
  std::string Download(const std::string& name) const;
  // Is in the command line of each of the browser's processes.
  std::string folder() const { return folder_.Path(); }

 private:
  google::protobuf::Value Post(const std::string& path, const std::string& json) const;
  google::protobuf::Value Evaluate(const std::string& expression);
  std::string Element(const std::string& expression);

  Scratch folder_;
  Process driver_;
  int port_ = 0;
  std::string session_ = "/session";
};

}  // namespace punctuate
