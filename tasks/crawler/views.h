#pragma once

#include <string>

#include "core/task_views.h"
#include "tasks/crawler/body.h"
#include "tasks/crawler/crawler.pb.h"

namespace punctuate::crawler {

class Views : public TaskViews {
 public:
  // Both must outlive it.
  Views(const v1::Crawler& rules, const Body& body) : rules_(rules), body_(body) {}

  v1::Picture DrawController(const v1::Controller& controller) const override;
  v1::Scene DrawScene() const override;
  std::optional<std::vector<double>> StartOf(const v1::Trace& trace) const override;

 private:
  const v1::Crawler& rules_;
  const Body& body_;
};

// For each servo, the commands of a valid controller that change its target.
std::string GaitTable(const v1::Crawler& rules, const v1::Controller& controller);

}  // namespace punctuate::crawler
