// One line of a case file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/model/attributes.h"
#include "harness/tensor/layout.h"
#include "harness/tensor/recipe.h"
#include "harness/tensor/tensor.h"

namespace lockstep::harness {

struct CookedTensor {
  TensorType type;
  Recipe recipe;
};

struct NpyTensor {
  TensorType type;
  std::filesystem::path path;  ///< Absolute.
};

/// A tensor as a case states it. Large ones are not read or made until they are needed.
using TensorSource = std::variant<Tensor, CookedTensor, NpyTensor>;

const TensorType& type_of(const TensorSource& source);
Tensor load(const TensorSource& source);

/// The most elements of a tensor that lockstep writes into a case that it edits.
inline constexpr std::int64_t kMaxSpelledOut = 4096;

/// Takes the positions [begin, end) along an axis out of a tensor. A larger recipe loses as many at its end,
/// and stays a recipe.
void cut_range(TensorSource& source, std::size_t axis, std::int64_t begin, std::int64_t end);

/// How a call is made. None of it may change the result, but that a broadcast repeats an input's last slice.
struct Setup {
  std::string algorithm;         ///< Empty for all.
  std::int64_t row_padding = 0;  ///< Elements between the rows of an input that takes a stride.
  /// Offsets from a 256-byte boundary, in units of the element's alignment. The lists repeat over the
  /// tensors.
  std::vector<std::int64_t> input_misalignment;
  std::vector<std::int64_t> output_misalignment;
  std::int64_t workspace_misalignment = 0;  ///< In bytes.
  std::map<std::string, std::int64_t> policy;
  std::uint64_t schedule = 0;
  bool streams = true;  ///< Whether to make the checks of streams and graph capture, which take longer.
  std::vector<Layout> input_layouts = {};
  std::vector<Layout> output_layouts = {};
  std::int64_t calls = 2;  ///< On one set of buffers. check/call_inputs.h says what each gets.

  bool operator==(const Setup&) const = default;
};

struct Case {
  std::string name = {};
  std::string source = {};
  std::string op;
  Attributes attrs = {};
  std::vector<TensorSource> inputs = {};
  std::optional<std::vector<TensorSource>> outputs = std::nullopt;
  bool rejected = false;
  bool raw = false;  ///< The inputs are as generated, and go through the operation's `prepare` first.
  Setup setup = {};

  [[nodiscard]] std::int64_t input_elements() const;
};

}  // namespace lockstep::harness
