#include "learner/run/fit_file.h"

#include "learner/run/run_setup.h"

namespace punctuate {

absl::Status WriteFitFile(const std::string& path, const v1::Experiment& experiment,
                          const v1::FitRecord& record) {
  RunHeader header{.id = NewRunId(), .experiment = experiment};
  header.robot.set_task(record.model().task());
  header.robot.set_name("recorded logs");
  for (const v1::Channel& command : record.model().commands()) {
    header.robot.mutable_encoding()->mutable_policy()->add_commands()->set_name(command.name());
  }
  header.model.set_task(record.model().task());
  *header.model.mutable_parameters() = record.model().parameters();
  v1::Checkpoint checkpoint;
  checkpoint.set_finished("the model is fitted");
  *checkpoint.mutable_champion()->mutable_findings() = record.fitted().findings();
  auto& parameters = *checkpoint.mutable_champion()->mutable_parameters();
  parameters = record.fitted().parameters();
  parameters.MergeFrom(record.fitted().corrections());
  return RunFile::CreateWith(path, header, checkpoint, [&](Database& database) {
    RETURN_IF_ERROR(database.Write("CREATE TABLE fit (message BLOB NOT NULL)"));
    return database.Write("INSERT INTO fit VALUES (?)", Blob{record.SerializeAsString()});
  });
}

absl::StatusOr<std::optional<v1::FitRecord>> ReadFit(RunFile& file) {
  ASSIGN_OR_RETURN(const bool present, file.HasTable("fit"));
  if (!present) return std::nullopt;
  ASSIGN_OR_RETURN(auto record, file.SelectOne<v1::FitRecord>("SELECT message FROM fit"));
  if (!record) return file.Damaged();
  return record;
}

}  // namespace punctuate
