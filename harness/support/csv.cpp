#include "harness/support/csv.h"

#include <csv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <optional>
#include <utility>

#include "harness/support/errors.h"
#include "harness/support/files.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

using Fields = std::vector<std::string>;

/// A header may lie under a title and a few notes, and any number of comments.
constexpr std::int64_t kLastHeaderLine = 20;

/// Apostrophes are skipped first, so that a name that really starts with one survives the round trip.
bool looks_like_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of('\'');
  return start != std::string_view::npos &&
         std::string_view("=+-@\t\r").find(text[start]) != std::string_view::npos;
}

class Parser {
 public:
  explicit Parser(char separator) {
    csv_init(&parser_, CSV_STRICT);
    csv_set_delim(&parser_, static_cast<unsigned char>(separator));
    csv_set_space_func(&parser_, [](unsigned char c) { return static_cast<int>(c == ' '); });
  }
  ~Parser() { csv_free(&parser_); }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  /// The row that ends on this line, if any: a quoted field may go on to the next.
  std::optional<Fields> feed(std::string_view line) {
    const std::string text = std::string(line) + '\n';
    row_ended_ = false;
    broken_ = csv_parse(&parser_, text.data(), text.size(), &on_field, &on_row, this) != text.size();
    in_quotes_ = !row_ended_ && (in_quotes_ || line.find('"') != std::string_view::npos);
    if (!row_ended_) return std::nullopt;
    return std::exchange(fields_, {});
  }

  [[nodiscard]] bool broken() const { return broken_; }
  [[nodiscard]] bool in_quotes() const { return in_quotes_; }

 private:
  static void on_field(void* text, std::size_t size, void* self) {
    std::string_view field(static_cast<const char*>(text), size);
    if (field.starts_with('\'') && looks_like_formula(field)) field.remove_prefix(1);
    static_cast<Parser*>(self)->fields_.emplace_back(field);
  }
  static void on_row(int /*terminator*/, void* self) { static_cast<Parser*>(self)->row_ended_ = true; }

  csv_parser parser_{};
  Fields fields_;
  bool row_ended_ = false;
  bool in_quotes_ = false;
  bool broken_ = false;
};

class Reader {
 public:
  explicit Reader(Fields required) : required_(std::move(required)), missing_(required_) {}

  std::optional<CsvRow> feed(std::string_view line) {
    if (is_comment(line)) return std::nullopt;
    if (!parser_) {
      if (++lines_above_ <= kLastHeaderLine) try_header(line);
      return std::nullopt;
    }
    auto fields = parser_->feed(line);
    if (parser_->broken())
      throw BadInput("a quote stands inside a field; quote the whole field and double it");
    const auto is_blank = [](const std::string& field) {
      return field.find_first_not_of(" \t") == std::string::npos;
    };
    if (!fields || std::ranges::all_of(*fields, is_blank)) return std::nullopt;
    if (*fields == typed_header_) return std::nullopt;
    if (++rows_ > kMaxCsvRows) throw BadInput("the file has more than {} rows", kMaxCsvRows);
    while (fields->size() > header_.size() && is_blank(fields->back())) fields->pop_back();
    if (fields->size() > header_.size()) {
      throw BadInput("the row has {} fields, and the header {}", fields->size(), header_.size());
    }
    fields->resize(header_.size());
    CsvRow row;
    row.decimal_comma = separator_ != ',';
    for (std::size_t i = 0; i < header_.size(); ++i) row.emplace(header_[i], std::move((*fields)[i]));
    return row;
  }

  void finish() const {
    if (!parser_) throw BadInput("no header row has the column {}", fmt::join(missing_, ", "));
    if (parser_->in_quotes()) throw BadInput("the file ends inside a quoted field");
  }

 private:
  /// A row may start with a name such as "#1", and the header with a column "#".
  [[nodiscard]] bool is_comment(std::string_view line) const {
    if (!line.starts_with('#') || (parser_ && parser_->in_quotes())) return false;
    if (line.starts_with("# ")) return true;
    return parser_ && Parser(separator_).feed(line).value_or(Fields{}).size() < required_.size();
  }

  void try_header(std::string_view line) {
    for (const char separator : {',', ';', '\t'}) {
      const Fields typed = Parser(separator).feed(line).value_or(Fields{});
      if (typed.size() > kMaxCsvColumns) throw BadInput("the row has more than {} columns", kMaxCsvColumns);
      Fields names = typed;
      for (std::string& name : names) {
        name = lower_case(name);
        std::ranges::replace(name, ' ', '_');
      }
      Fields missing = required_;
      std::erase_if(missing, [&](const std::string& name) { return std::ranges::count(names, name) > 0; });
      if (missing.size() < missing_.size()) missing_ = missing;
      if (!missing.empty()) continue;
      for (const std::string& name : required_) {
        if (std::ranges::count(names, name) > 1) throw BadInput("the column {} appears twice", name);
      }
      header_ = std::move(names);
      typed_header_ = typed;
      separator_ = separator;
      parser_ = std::make_unique<Parser>(separator);
      return;
    }
  }

  Fields required_;
  Fields missing_;  ///< From the line that came closest to being the header.
  Fields header_;
  Fields typed_header_;
  char separator_ = ',';
  std::int64_t lines_above_ = 0;
  std::int64_t rows_ = 0;
  std::unique_ptr<Parser> parser_;
};

}  // namespace

const std::string& CsvRow::name(const std::string& column) const {
  const std::string& field = at(column);
  if (as_utf8(field) != field)
    throw BadInput("the {} \"{}\" is not UTF-8; save the file as UTF-8 text", column, printable(field));
  return field;
}

std::string CsvRow::text(std::string_view column) const {
  const auto field = find(column);
  return field == end() || field->second == "NA" ? "" : name(field->first);
}

std::string CsvRow::with_points(std::string_view column) const {
  std::string words = text(column);
  const auto is_digit = [&](std::size_t place) { return words[place] >= '0' && words[place] <= '9'; };
  for (std::size_t i = 1; decimal_comma && i + 1 < words.size(); ++i) {
    if (words[i] == ',' && is_digit(i - 1) && is_digit(i + 1)) words[i] = '.';
  }
  return words;
}

std::optional<double> CsvRow::number(std::string_view column) const {
  const std::string digits = with_points(column);
  if (digits.empty()) return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc{} && *end == '\0' && value >= 0 && value < 0x1p62) return value;
  const bool has_comma = text(column).find(',') != std::string::npos;
  throw BadInput("{} must be a number from 0 to 2^62, not \"{}\"{}", column, printable(text(column)),
                 has_comma ? "; use a decimal point, and no thousands separator" : "");
}

void read_csv(const std::istream& stream, const std::string& name, const std::vector<std::string>& required,
              const std::function<void(const CsvRow&)>& visit) {
  Reader reader(required);
  for_each_line(stream, name, [&](std::string_view line, std::int64_t /*number*/) {
    if (const auto row = reader.feed(line)) visit(*row);
  });
  within(name, [&] { reader.finish(); });
}

std::string csv_line(const std::vector<std::string>& fields) {
  Fields cells;
  for (const std::string& field : fields) {
    std::string cell = as_utf8(looks_like_formula(field) ? "'" + field : field);
    if (cell.find_first_of(",;\t\"\r\n") != std::string::npos || cell.starts_with(' ') ||
        cell.ends_with(' ') || cell.starts_with('#')) {
      std::string quoted(2 * cell.size() + 2, '\0');
      quoted.resize(csv_write(quoted.data(), quoted.size(), cell.data(), cell.size()));
      cell = quoted;
    }
    cells.push_back(cell);
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace lockstep::harness
