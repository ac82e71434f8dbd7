#include "tasks/tasks.h"

#include "core/registry.h"
#include "tasks/box_push/task.h"
#include "tasks/crawler/task.h"

namespace punctuate {
namespace {

struct TaskEntry {
  const char* name;
  absl::StatusOr<std::unique_ptr<Task>> (*make)(const v1::Experiment&);
};

constexpr TaskEntry kTasks[] = {
    {box_push::kTaskName, box_push::MakeTask},
    {crawler::kTaskName, crawler::MakeTask},
};

}  // namespace

absl::StatusOr<std::unique_ptr<Task>> MakeTask(const v1::Experiment& experiment) {
  ASSIGN_OR_RETURN(const TaskEntry* entry, FindByName(kTasks, "task", experiment.task()));
  return entry->make(experiment);
}

bool IsOwnTask(const std::string& name) { return FindByName(kTasks, "task", name).ok(); }

}  // namespace punctuate
