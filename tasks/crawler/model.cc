#include "tasks/crawler/model.h"

#include <tbb/enumerable_thread_specific.h>

#include <vector>

#include "core/parallel.h"
#include "punctuate/v1/options.pb.h"
#include "tasks/crawler/episode.h"
#include "tasks/crawler/play.h"

namespace punctuate::crawler {
namespace {

// For each field of CrawlerRobot.
constexpr const char* kPhrases[] = {"grips the carpet with a friction of",
                                    "has servos that stall at", "has servos that turn at"};
// Data sheets and a spring balance leave each of them uncertain by about this share.
constexpr double kUncertainty = 0.3;
// What a step takes for each degree of freedom, roughly, on a 3 GHz core.
constexpr double kSecondsPerFreedom = 0.8e-6;

v1::WorldDescription DescribeModel(const v1::Crawler& rules, const mjModel& body,
                                   const v1::CrawlerRobot& robot) {
  v1::WorldDescription description = DescribeTask(rules);
  description.set_name("model");
  description.set_simulated(true);
  description.set_deterministic(true);
  description.set_compute_seconds((rules.warm_up_time() + rules.measured_time()) /
                                  body.opt.timestep * body.nv * kSecondsPerFreedom);
  const auto* fields = v1::CrawlerRobot::descriptor();
  for (int i = 0; i < fields->field_count(); ++i) {
    const v1::Rule& rule = fields->field(i)->options().GetExtension(v1::rule);
    v1::Quantity& parameter = *description.add_parameters();
    parameter.set_name(fields->field(i)->name());
    parameter.set_unit(rule.unit());
    parameter.set_min(rule.min());
    parameter.set_max(rule.max());
    parameter.set_value(v1::CrawlerRobot::GetReflection()->GetDouble(robot, fields->field(i)));
    parameter.set_uncertainty(kUncertainty * parameter.value());
    parameter.set_phrase(kPhrases[i]);
  }
  return description;
}

class Model : public World {
 public:
  Model(const v1::Crawler& rules, std::shared_ptr<const Body> body, const v1::CrawlerRobot& robot)
      : rules_(rules),
        body_(std::move(body)),
        robot_(robot),
        description_(DescribeModel(rules, *body_->model, robot)),
        physics_(std::cref(*body_), robot, Room()) {}

  const v1::WorldDescription& Describe() const override { return description_; }

  absl::Status Run(const v1::Batch& batch, const EventSink& sink, std::stop_token stop) override {
    // Enough to keep the threads busy, and few enough to hold with their traces.
    const size_t jobs_at_once = size_t{128} * Threads();
    std::vector<Job> jobs;
    for (const v1::Trial& trial : batch.trials()) {
      for (uint32_t i = 0; i < trial.episodes(); ++i) {
        jobs.push_back({&trial, trial.first_episode() + i});
        if (jobs.size() == jobs_at_once) RETURN_IF_ERROR(RunJobs(batch, jobs, sink, stop));
      }
    }
    return RunJobs(batch, jobs, sink, stop);
  }

 private:
  struct Job {
    const v1::Trial* trial;
    uint32_t index;
    absl::Status status;
    v1::Event event;
  };

  absl::Status RunJobs(const v1::Batch& batch, std::vector<Job>& jobs, const EventSink& sink,
                       const std::stop_token& stop) {
    const auto work = [&](size_t i) {
      jobs[i].status =
          stop.stop_requested() ? absl::CancelledError("stopped") : RunJob(batch, jobs[i]);
    };
    InParallel(jobs.size(), work);
    for (const Job& job : jobs) {
      RETURN_IF_ERROR(job.status);
      RETURN_IF_ERROR(sink(job.event));
    }
    jobs.clear();
    return absl::OkStatus();
  }

  absl::Status RunJob(const v1::Batch& batch, Job& job) {
    ASSIGN_OR_RETURN(const Schedule schedule, ReadTrial(rules_, *job.trial));
    ASSIGN_OR_RETURN(const v1::CrawlerRobot robot, RobotFor(batch, job));
    Physics& physics = physics_.local();
    physics.SetRobot(robot);
    physics.Place({});
    v1::Episode* const episode = job.event.mutable_episode();
    episode->set_trial_id(job.trial->id());
    episode->set_index(job.index);
    ScorePlay(schedule, Play(schedule, job.trial->want_trace(), physics, episode), episode);
    return absl::OkStatus();
  }

  absl::StatusOr<v1::CrawlerRobot> RobotFor(const v1::Batch& batch, const Job& job) const {
    const bool own = !job.trial->parameters().empty();
    if (!own && batch.ensemble().empty()) return robot_;
    const auto& values =
        own ? job.trial->parameters()
            : batch.ensemble(static_cast<int>(job.index % batch.ensemble_size())).values();
    if (values.size() != description_.parameters_size()) {
      return BadInput("the model has ", description_.parameters_size(), " parameters, not ",
                      values.size());
    }
    v1::CrawlerRobot robot;
    for (int i = 0; i < values.size(); ++i) {
      const v1::Quantity& parameter = description_.parameters(i);
      if (!(values[i] >= parameter.min() && values[i] <= parameter.max())) {
        return BadInput("parameter ", parameter.name(), ": ", values[i], ": must be from ",
                        parameter.min(), " to ", parameter.max());
      }
      v1::CrawlerRobot::GetReflection()->SetDouble(&robot, v1::CrawlerRobot::descriptor()->field(i),
                                                   values[i]);
    }
    return robot;
  }

  const v1::Crawler rules_;
  const std::shared_ptr<const Body> body_;
  const v1::CrawlerRobot robot_;
  const v1::WorldDescription description_;
  tbb::enumerable_thread_specific<Physics> physics_;
};

}  // namespace

std::unique_ptr<World> MakeModel(const v1::Crawler& rules, std::shared_ptr<const Body> body,
                                 const v1::CrawlerRobot& robot) {
  return std::make_unique<Model>(rules, std::move(body), robot);
}

}  // namespace punctuate::crawler
