#include "learner/report/row_writer.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <set>

namespace punctuate::report {
namespace {

std::string CsvText(absl::string_view text) {
  // A spreadsheet runs a cell that begins so as a formula, even in quotes.
  const absl::string_view bare = absl::StripLeadingAsciiWhitespace(text);
  // A program may be a lone negative constant, which is harmless.
  double number = 0;
  const bool formula = !bare.empty() && absl::StrContains("=+-@", bare[0]) &&
                       !(absl::SimpleAtod(text, &number) && std::isfinite(number));
  if (!formula && text.find_first_of(",;\"\t\r\n") == absl::string_view::npos) {
    return std::string(text);
  }
  return absl::StrCat(formula ? "\"'" : "\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string JsonText(absl::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    if (absl::ascii_iscntrl(letter) || letter == '"' || letter == '\\') {
      absl::StrAppendFormat(&json, "\\u%04x", letter);
    } else {
      json += letter;
    }
  }
  return json + '"';
}

}  // namespace

RowWriter::RowWriter(TableFormat format, const std::vector<std::string>& columns, std::ostream& out)
    : csv_(format == TableFormat::kCsv), out_(out) {
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const std::string& column : columns) {
    std::string& name = names.emplace_back(column);
    for (int number = 2; name.empty() || !taken.insert(name).second; ++number) {
      name = absl::StrCat(column, "_", number);
    }
    const char* separator = !leads_.empty() ? "," : csv_ ? "" : "{";
    leads_.push_back(csv_ ? separator : absl::StrCat(separator, Quoted(name), ":"));
  }
  if (!csv_) return;
  for (const std::string& name : names) Add(name);
}

RowWriter& RowWriter::Add(absl::string_view text) {
  return text.empty() ? Add(0, /*present=*/false) : Cell(Quoted(text));
}

std::string RowWriter::Quoted(absl::string_view text) const {
  return csv_ ? CsvText(text) : JsonText(text);
}

RowWriter& RowWriter::Cell(absl::string_view literal) {
  absl::StrAppend(&row_, leads_[column_], literal);
  if (++column_ < leads_.size()) return *this;
  row_ += csv_ ? "\n" : "}\n";
  out_ << row_;
  row_.clear();
  column_ = 0;
  return *this;
}

}  // namespace punctuate::report
