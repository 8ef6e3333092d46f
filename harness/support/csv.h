// CSV as spreadsheets and editors save it.
#pragma once

#include <functional>
#include <istream>
#include <map>
#include <string>
#include <vector>

namespace lockstep::harness {

/// A row's fields by column name, in lower case.
using CsvRow = std::map<std::string, std::string, std::less<>>;

/// Calls `visit` for each row under the header, which is the first row that has all the `required` columns.
/// Blank rows are skipped. Commas, semicolons or tabs may separate. A BadInput gains the file and line.
void read_csv(const std::istream& stream, const std::string& name, const std::vector<std::string>& required,
              const std::function<void(const CsvRow&)>& visit);

/// One line of CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe, which
/// read_csv takes off again.
std::string csv_line(const std::vector<std::string>& fields);

}  // namespace lockstep::harness
