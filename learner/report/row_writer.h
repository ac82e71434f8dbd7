#pragma once

#include <cmath>
#include <concepts>
#include <ostream>
#include <string>
#include <type_traits>
#include <vector>

#include "core/number_text.h"
#include "core/status.h"

namespace punctuate::report {

enum class TableFormat { kCsv, kJsonLines };

// Writes a table cell by cell. A row ends when it has a cell for each column.
class RowWriter {
 public:
  // A name that an earlier column has gets a number. `out` must outlive the writer.
  RowWriter(TableFormat format, const std::vector<std::string>& columns, std::ostream& out);

  // A cell that is not `present`, or not finite, is missing.
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  RowWriter& Add(Number value, bool present = true) {
    if (!present || !std::isfinite(static_cast<double>(value))) return Cell(csv_ ? "" : "null");
    if constexpr (std::same_as<Number, bool>) {
      // R takes only capitals for logical values.
      return Cell(csv_ ? (value ? "TRUE" : "FALSE") : (value ? "true" : "false"));
    } else if constexpr (std::floating_point<Number>) {
      return Cell(NumberText(value));
    } else {
      return Cell(absl::AlphaNum(value).Piece());
    }
  }

  // Empty text is missing.
  RowWriter& Add(absl::string_view text);

 private:
  std::string Quoted(absl::string_view text) const;
  RowWriter& Cell(absl::string_view literal);

  const bool csv_;
  std::ostream& out_;
  // What comes before each cell.
  std::vector<std::string> leads_;
  size_t column_ = 0;
  std::string row_;
};

}  // namespace punctuate::report
