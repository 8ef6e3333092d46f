// CSV as spreadsheets and editors save it.
#pragma once

#include <cstdint>
#include <functional>
#include <istream>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lockstep::harness {

/// A row's fields by column name, in lower case.
struct CsvRow : std::map<std::string, std::string, std::less<>> {
  /// Spreadsheets separate with semicolons or tabs where numbers have a decimal comma.
  bool decimal_comma = false;

  // Each of these throws BadInput.
  /// The field of a required column, which must be UTF-8.
  [[nodiscard]] const std::string& name(const std::string& column) const;
  /// The same, but empty if the file has no such column or the field is NA, as R writes an empty one.
  [[nodiscard]] std::string text(std::string_view column) const;
  /// That text, with a point for each decimal comma.
  [[nodiscard]] std::string with_points(std::string_view column) const;
  /// A number that is not negative, or nothing for an empty field.
  [[nodiscard]] std::optional<double> number(std::string_view column) const;
};

inline constexpr std::int64_t kMaxCsvRows = 2'000'000;
inline constexpr std::size_t kMaxCsvColumns = 1024;

/// Calls `visit` for each row under the header, which is the first row that has all the `required` columns.
/// Blank rows, comments and repeats of the header are skipped. Commas, semicolons or tabs may separate. A
/// BadInput gains the file and line.
void read_csv(const std::istream& stream, const std::string& name, const std::vector<std::string>& required,
              const std::function<void(const CsvRow&)>& visit);

/// One line of CSV, in UTF-8. Text that a spreadsheet would run as a formula gets a leading apostrophe, which
/// read_csv takes off again.
std::string csv_line(const std::vector<std::string>& fields);

}  // namespace lockstep::harness
