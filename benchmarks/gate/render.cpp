#include "benchmarks/gate/render.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "harness/support/json.h"
#include "harness/support/text.h"

namespace lockstep::benchmarks {
namespace {

using harness::printable;
using Cells = std::array<std::string, 8>;

/// A comment on a pull request holds 65,536 characters.
constexpr std::size_t kMaxListedRows = 150;
constexpr std::size_t kFirstNumber = 3;
constexpr std::size_t kNote = 7;

std::optional<double> change_of(const ComparedRow& row) {
  if (!row.base_us || !row.new_us) return std::nullopt;
  return std::expm1(row.change ? row.change->estimate : std::log(*row.new_us / *row.base_us));
}

std::optional<double> noise_of(const ComparedRow& row) {
  return row.change ? std::optional(row.change->margin(0.025)) : std::nullopt;
}

Cells cells_of(const ComparedRow& row) {
  const auto time = [](const std::optional<double>& microseconds) {
    return microseconds ? fmt::format("{:.1f}", *microseconds) : "";
  };
  const std::optional<double> change = change_of(row);
  const std::optional<double> noise = noise_of(row);
  return {std::string(name_of(row.outcome)),
          printable(row.row->workload.name, 100) +
              (row.clock() == Clock::Cold ? "" : fmt::format(" ({})", name_of(row.clock()))),
          printable(row.row->label(), 60),
          time(row.base_us),
          time(row.new_us),
          change ? fmt::format("{:+.1f}%", 100 * *change) : "",
          noise ? fmt::format("{:.1f}%", 100 * *noise) : "",
          printable(row.note.substr(0, row.note.find('\n')), 120)};
}

/// The header first.
std::vector<Cells> listed_rows(const Comparison& comparison) {
  std::vector<Cells> rows{
      {"verdict", "workload", "algorithm", "base us", "new us", "change", "noise", "note"}};
  for (std::size_t i = 0; i < std::min(comparison.rows.size(), kMaxListedRows); ++i)
    rows.push_back(cells_of(comparison.rows[i]));
  return rows;
}

std::string tally(const Comparison& comparison) {
  std::vector<std::string> counts;
  for (std::size_t outcome = 0; outcome < Names<Outcome>::kAll.size(); ++outcome) {
    const auto count =
        std::ranges::count(comparison.rows, static_cast<Outcome>(outcome), &ComparedRow::outcome);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, Names<Outcome>::kAll[outcome]));
  }
  if (counts.empty()) return "No rows were compared.";
  const bool is_cut = comparison.rows.size() > kMaxListedRows;
  return fmt::format("Rows: {}.{}", fmt::join(counts, ", "),
                     is_cut ? fmt::format(" The first {} are listed.", kMaxListedRows) : "");
}

/// Names are users' text, and must not become markup or break the table.
std::string escaped(const std::string& text) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto is_word = [&](std::size_t at) {
      return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
    };
    const bool is_harmless = text[i] == '_' && is_word(i - 1) && is_word(i + 1);
    if (text[i] == '<') {
      safe += "&lt;";
    } else {
      safe += std::string(!is_harmless && std::strchr("\\`*_[]|&~$#@", text[i]) != nullptr ? 1 : 0, '\\') +
              text[i];
    }
  }
  return safe;
}

}  // namespace

std::string as_table(const Comparison& comparison) {
  const std::vector<Cells> rows = listed_rows(comparison);
  std::array<std::size_t, std::tuple_size_v<Cells>> widths{};
  for (const Cells& cells : rows) {
    for (std::size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  std::string text;
  for (const Cells& cells : rows) {
    for (std::size_t i = 0; i < kNote; ++i)
      text += i < kFirstNumber ? fmt::format("{:<{}}  ", cells[i], widths[i])
                               : fmt::format("{:>{}}  ", cells[i], widths[i]);
    text += cells[kNote] + "\n";
  }
  return fmt::format("{}{}\n{}\n", comparison.rows.empty() ? "" : text, tally(comparison),
                     printable(comparison.conclusion, 1000));
}

std::string as_json(const Comparison& comparison) {
  using harness::Json;
  const auto number = [](const std::optional<double>& value) { return value ? Json(*value) : Json(); };
  Json rows = Json::array();
  for (const ComparedRow& row : comparison.rows) {
    rows.push_back({{"verdict", name_of(row.outcome)},
                    {"workload", row.row->workload.name},
                    {"clock", name_of(row.clock())},
                    {"implementation", row.row->implementation},
                    {"algorithm", row.row->algorithm},
                    {"base_us", number(row.base_us)},
                    {"new_us", number(row.new_us)},
                    {"change", number(change_of(row))},
                    {"noise", number(noise_of(row))},
                    {"note", row.note}});
  }
  return harness::to_line(
             {{"status", comparison.status}, {"conclusion", comparison.conclusion}, {"rows", rows}}) +
         "\n";
}

std::string as_markdown(const Comparison& comparison) {
  std::string text =
      fmt::format("### {}\n\n{}\n\n", escaped(printable(comparison.conclusion, 1000)), tally(comparison));
  if (comparison.rows.empty()) return text;
  bool is_header = true;
  for (Cells& cells : listed_rows(comparison)) {
    for (std::string& cell : cells) cell = escaped(cell);
    text += fmt::format("| {} |\n", fmt::join(cells, " | "));
    if (std::exchange(is_header, false)) text += "| --- | --- | --- | ---: | ---: | ---: | ---: | --- |\n";
  }
  return text;
}

}  // namespace lockstep::benchmarks
