// What an implementation promises for one operation. The defaults are the contract; docs/testing.md gives
// the JSON that departs from them.
#pragma once

#include <lockstep/names.h>

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/model/case.h"
#include "harness/model/selection_promise.h"

namespace lockstep::harness {

class Operation;
struct Problem;

/// The values that an integer attribute or a size may take.
struct Limit {
  IntegerList values = {};  ///< Ascending. If there are any, the rest does not apply.
  std::int64_t min = 0;
  std::int64_t max = std::int64_t{1} << 48;
  std::int64_t multiple_of = 1;

  [[nodiscard]] bool allows(std::int64_t value) const { return nearest(value) == value; }
  [[nodiscard]] std::int64_t least() const { return nearest(std::numeric_limits<std::int64_t>::min() / 2); }
  /// The greatest allowed value that is not above this one, or else the least.
  [[nodiscard]] std::int64_t nearest(std::int64_t value) const;
};

enum class SegmentLayout { Any, Packed, Padded, Prefixes };

struct Declaration {
  // Inputs.
  std::vector<DType> dtypes;                                   ///< Empty for all.
  std::map<std::string, std::vector<AttributeValue>> choices;  ///< For flags, dtypes and choices.
  std::map<std::string, Limit> limits;                         ///< For integer attributes and sizes.
  std::map<std::string, std::pair<double, double>> intervals;  ///< For float attributes.
  bool nan = true;
  bool asks_for_nan = false;  ///< A declared operation gets NaN only if `nan` is stated.
  bool infinity = true;
  bool row_stride = true;
  std::int64_t alignment = 1;
  std::int64_t pitch_alignment =
      1;  ///< Of the bytes from row to row of the first input, whatever their length.
  std::int64_t workspace_alignment = 256;
  SegmentLayout segments = SegmentLayout::Any;
  std::vector<Layout> layouts = {Layout::Dense};

  // Results.
  std::optional<DType> index_type;  ///< What indices are stored as, whatever index_dtype says.
  SelectionPromise selection;

  // Calls.
  bool zeroed_workspace = false;
  bool uses_stream = true;
  bool synchronizes = false;  ///< Or allocates: either rules out a graph.
  bool capturable = true;
  bool compiles = false;  ///< Whether a call on a new shape may compile first.
  bool concurrent = true;
  bool rejects_bad_input = true;
  bool thread_safe = false;  ///< Whether several host threads may call it at once, which speeds up fuzzing.

  /// Keys to try briefly after a pass, each with the JSON of a value that promises more.
  std::map<std::string, std::string> also_try;

  /// The name of an attribute whose value the declaration does not allow, if there is one.
  [[nodiscard]] std::optional<std::string> attribute_outside(const Attributes& attrs) const;
  /// Why the declaration leaves this call out, or nothing if it takes it.
  [[nodiscard]] std::optional<std::string> exclusion(const Operation& operation, const Problem& problem,
                                                     const Setup& setup) const;
  [[nodiscard]] bool can_be_captured() const { return uses_stream && capturable && !synchronizes; }
  /// The checks that do not apply, each with its reason.
  [[nodiscard]] std::vector<std::string> skipped_checks(bool on_gpu) const;
};

/// Empty text is the contract. Throws BadInput that names the key at fault.
Declaration parse_declaration(const Operation& operation, std::string_view json);

/// `json` with the keys of `changes` set. A null removes a key.
std::string amend_declaration(std::string_view json, std::string_view changes);

}  // namespace lockstep::harness

template <>
struct lockstep::Names<lockstep::harness::SegmentLayout> {
  static constexpr std::array kAll{"any", "packed", "padded", "prefixes"};
};
