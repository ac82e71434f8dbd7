#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/status.h"

struct sqlite3;
struct sqlite3_stmt;

namespace punctuate {

// A string to be stored as a BLOB and not as text.
struct Blob {
  const std::string& bytes;
};

// One result row, valid during the call that is given it.
class Row {
 public:
  explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
  bool IsNull(int column) const;
  int64_t Integer(int column) const;
  double Real(int column) const;
  // Text or a BLOB.
  std::string Bytes(int column) const;

 private:
  sqlite3_stmt* statement_;
};

// What marks a SQLite file as one of ours.
struct FileFormat {
  // For messages, as in "run file".
  const char* name;
  int application_id;
  int version;
  const char* schema;
};

// A SQLite file with one writer, whom readers never block. Writes gather in a transaction until
// Commit, and are dropped without one. One thread at a time may use it.
class Database {
 public:
  enum class Access { kWrite, kRead };

  // Makes a file with the format's schema and whatever `fill` writes. The file appears whole or not
  // at all, and never replaces another.
  static absl::Status Create(const std::string& path, const FileFormat& format,
                             const std::function<absl::Status(Database&)>& fill);

  // Leaves untouched a file of another kind or a newer version. Those refusals, and that of a
  // second writer, are INVALID_ARGUMENT.
  static absl::StatusOr<std::unique_ptr<Database>> Open(const std::string& path,
                                                        const FileFormat& format, Access access);
  ~Database();

  // `sql` must be a literal: its prepared form is kept under its address.
  template <typename... Values>
  absl::Status Write(const char* sql, const Values&... values) {
    RETURN_IF_ERROR(Begin());
    return Read(sql, nullptr, values...);
  }

  template <typename... Values>
  absl::Status Read(const char* sql, const std::function<void(const Row&)>& on_row,
                    const Values&... values) {
    ASSIGN_OR_RETURN(sqlite3_stmt* const statement, Prepare(sql));
    [[maybe_unused]] int position = 0;
    (Bind(statement, ++position, values), ...);
    return Step(statement, on_row);
  }

  // Returns once the writes are on disk. After any failure, all further writes fail too, until
  // Rollback. A failure that freeing space may cure is RESOURCE_EXHAUSTED.
  absl::Status Commit();
  // Drops the writes since the last commit.
  void Rollback();

  const std::string& path() const { return path_; }

 private:
  explicit Database(std::string path) : path_(std::move(path)) {}

  absl::Status Connect(const std::string& file, const FileFormat& format, Access access);
  absl::Status CheckFormat(const FileFormat& format);
  absl::Status Begin();
  absl::Status Execute(const std::string& sql);
  absl::StatusOr<sqlite3_stmt*> Prepare(const char* sql);
  absl::Status Step(sqlite3_stmt* statement, const std::function<void(const Row&)>& on_row);
  absl::Status Fail();

  static void Bind(sqlite3_stmt* statement, int position, double value);
  static void Bind(sqlite3_stmt* statement, int position, const std::optional<double>& value);
  static void Bind(sqlite3_stmt* statement, int position, const std::string& text);
  static void Bind(sqlite3_stmt* statement, int position, const Blob& blob);
  static void BindInteger(sqlite3_stmt* statement, int position, int64_t value);
  static void Bind(sqlite3_stmt* statement, int position, std::integral auto value) {
    BindInteger(statement, position, static_cast<int64_t>(value));
  }

  std::string path_;
  int writer_lock_ = -1;
  bool writing_ = false;
  sqlite3* connection_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
  absl::Status failure_;
};

}  // namespace punctuate
