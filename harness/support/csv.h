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
  /// Spreadsheets separate with semicolons where numbers have a decimal comma.
  bool decimal_comma = false;

  /// Empty if the file has no such column.
  [[nodiscard]] std::string text(std::string_view column) const;
  /// A number that is not negative, or nothing for an empty field. Throws BadInput.
  [[nodiscard]] std::optional<double> number(std::string_view column) const;
};

inline constexpr std::int64_t kMaxCsvRows = 2'000'000;
inline constexpr std::size_t kMaxCsvColumns = 1024;

/// Calls `visit` for each row under the header, which is the first row that has all the `required` columns.
/// Blank rows and repeats of the header are skipped. Commas, semicolons or tabs may separate. A BadInput
/// gains the file and line.
void read_csv(const std::istream& stream, const std::string& name, const std::vector<std::string>& required,
              const std::function<void(const CsvRow&)>& visit);

/// One line of CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe, which
/// read_csv takes off again.
std::string csv_line(const std::vector<std::string>& fields);

}  // namespace lockstep::harness
