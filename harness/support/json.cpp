#include "harness/support/json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "harness/support/errors.h"
#include "harness/support/text.h"

namespace lockstep::harness {
namespace {

constexpr std::size_t kMaxKeys = 1024;

class LosslessBuilder final : public nlohmann::json_sax<Json> {
 public:
  LosslessBuilder(Json& root, std::string_view text) : root_(&root), text_(text) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override { return add(value); }
  // Only a number with a minus sign arrives here.
  bool number_integer(std::int64_t value) override { return value == 0 ? add_text("-0") : add(value); }
  bool number_float(double /*value*/, const std::string& text) override { return add_text(text); }
  bool string(std::string& value) override { return add(std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    if (open_.back()->contains(name)) throw BadInput("the key \"{}\" appears twice", printable(name));
    if (open_.back()->size() == kMaxKeys) throw BadInput("an object has more than {} keys", kMaxKeys);
    key_ = name;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& error) override {
    // Drop the library's own prefix and line number.
    const std::string_view message = error.what();
    const std::size_t dash = message.find(" - ");
    const std::size_t start = dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2;
    const std::string_view before = text_.substr(0, position - 1);
    const auto breaks = std::ranges::count(before, '\n');
    throw BadInput("broken JSON at {}column {}: {}", breaks > 0 ? fmt::format("line {}, ", breaks + 1) : "",
                   position - (before.rfind('\n') + 1), printable(message.substr(start)));
  }

 private:
  Json& place(Json value) {
    if (open_.empty()) return *root_ = std::move(value);
    Json& parent = *open_.back();
    return parent.is_array() ? parent.emplace_back(std::move(value)) : parent[key_] = std::move(value);
  }

  bool add(Json value) {
    place(std::move(value));
    return true;
  }

  // Text cannot hold a binary value, so that type is free to stand for a number's digits.
  bool add_text(const std::string& text) { return add(Json::binary({text.begin(), text.end()})); }

  bool open(Json container) {
    if (open_.size() == kMaxJsonDepth) throw BadInput("JSON is nested more than {} deep", kMaxJsonDepth);
    open_.push_back(&place(std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  Json* root_;
  std::string_view text_;
  std::vector<Json*> open_;
  std::string key_;
};

[[noreturn]] void wrong_kind(const Json& value, std::string_view what, std::string_view kind) {
  throw BadInput("{} must be {}, not {}", what, kind, describe(value));
}

/// A long double holds every 64-bit integer exactly.
long double whole_number(const Json& value, std::string_view what, long double low, long double high) {
  const auto text = number_text(value);
  const long double number = text ? std::strtold(text->c_str(), nullptr) : NAN;
  if (number != std::floor(number)) wrong_kind(value, what, "an integer");
  if (number < low || number > high) wrong_kind(value, what, fmt::format("from {:.0f} to {:.0f}", low, high));
  return number;
}

/// JSON has no such numbers, so the library cannot read what Python's json.dumps writes for them.
std::string with_non_finite_quoted(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3> kSpellings{
      {{"NaN", R"("nan")"}, {"Infinity", R"("inf")"}, {"-Infinity", R"("-inf")"}}};
  std::string quoted;
  for (bool in_string = false; !text.empty();) {
    const auto* spelling =
        std::ranges::find_if(kSpellings, [&](const auto& pair) { return text.starts_with(pair.first); });
    const bool is_number = !in_string && spelling != kSpellings.end();
    const std::string_view token = text.substr(0, is_number         ? spelling->first.size()
                                                  : text[0] == '\\' ? 2
                                                                    : 1);
    if (token == "\"") in_string = !in_string;
    quoted += is_number ? spelling->second : token;
    text.remove_prefix(token.size());
  }
  return quoted;
}

}  // namespace

Json parse_json(std::string_view text) {
  std::string quoted;
  if (text.find("NaN") != std::string_view::npos || text.find("Infinity") != std::string_view::npos)
    text = quoted = with_non_finite_quoted(text);
  Json root;
  LosslessBuilder builder(root, text);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return root;
}

std::optional<std::string> number_text(const Json& value) {
  if (value.is_binary()) return std::string(value.get_binary().begin(), value.get_binary().end());
  if (value.is_number_unsigned()) return std::to_string(value.get<std::uint64_t>());
  if (value.is_number_integer()) return std::to_string(value.get<std::int64_t>());
  return std::nullopt;
}

std::string to_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string describe(const Json& value) {
  if (value.is_array()) return "a list";
  if (value.is_object()) return "an object";
  return printable(number_text(value).value_or(to_line(value)), 60);
}

std::int64_t as_integer(const Json& value, std::string_view what) {
  return static_cast<std::int64_t>(whole_number(value, what, INT64_MIN, INT64_MAX));
}

std::uint64_t as_unsigned(const Json& value, std::string_view what) {
  return static_cast<std::uint64_t>(whole_number(value, what, 0, UINT64_MAX));
}

double as_double(const Json& value, std::string_view what) {
  const auto text = number_text(value);
  if (!text) wrong_kind(value, what, "a number");
  return std::strtod(text->c_str(), nullptr);
}

bool as_flag(const Json& value, std::string_view what) {
  if (value.is_number_unsigned() && value.get<std::uint64_t>() <= 1) return value.get<std::uint64_t>() == 1;
  if (!value.is_boolean()) wrong_kind(value, what, "true or false");
  return value.get<bool>();
}

const std::string& as_text(const Json& value, std::string_view what) {
  if (!value.is_string()) wrong_kind(value, what, "a string");
  return value.get_ref<const std::string&>();
}

const Json::array_t& as_list(const Json& value, std::string_view what) {
  if (!value.is_array()) wrong_kind(value, what, "a list");
  return value.get_ref<const Json::array_t&>();
}

const Json::object_t& as_object(const Json& value, std::string_view what) {
  if (!value.is_object()) wrong_kind(value, what, "an object");
  return value.get_ref<const Json::object_t&>();
}

Members::Members(const Json& object, std::string_view what, std::initializer_list<std::string_view> keys)
    : object_(&object), what_(what) {
  for (const auto& [key, value] : as_object(object, what)) {
    if (std::ranges::find(keys, key) == keys.end()) {
      throw BadInput("unknown key \"{}\" in {}; the keys are {}", printable(key), what,
                     fmt::join(keys.begin(), keys.end(), ", "));
    }
  }
}

const Json* Members::find(const char* key) const {
  const auto member = object_->find(key);
  return member == object_->end() || member->is_null() ? nullptr : &*member;
}

const Json& Members::at(const char* key) const {
  const Json* member = find(key);
  if (member == nullptr) throw BadInput("{} has no \"{}\"", what_, key);
  return *member;
}

}  // namespace lockstep::harness
