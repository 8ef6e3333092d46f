// The draws that generators are made of. Without steering, they work only inside rc::gen::exec.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/model/case.h"
#include "harness/model/declaration.h"

namespace lockstep::properties {

using namespace harness;

/// For an aimed case. It makes too many draws for RapidCheck, which records each, so they follow from a seed.
struct Steering {
  std::uint64_t seed;
  std::uint64_t turn;
};

/// Makes the draws of this thread keep to a declaration while it lives.
class DeclaredScope {
 public:
  explicit DeclaredScope(const Declaration& declaration, std::optional<Steering> steering = {});
  ~DeclaredScope();
  DeclaredScope(const DeclaredScope&) = delete;
  DeclaredScope& operator=(const DeclaredScope&) = delete;
};

const Declaration& declared();
/// A value near this one that the declaration allows for a size or an attribute.
std::int64_t fit(const std::string& name, std::int64_t value);
/// For a size that repeats. In half of the aimed cases a few are fitted, and the others are short.
void fit_each(const std::string& name, IntegerList& values);
bool is_aimed();

/// Both ends are included.
std::int64_t draw_between(std::int64_t low, std::int64_t high);
std::uint64_t draw_seed();
bool draw_chance(int percent);
/// One of `count` kinds. Aimed cases take them in turn.
std::int64_t draw_kind(std::int64_t count);

template <class T>
T draw_one_of(std::initializer_list<T> choices) {
  return choices.begin()[draw_between(0, std::ssize(choices) - 1)];
}

/// A size from 0 to `limit`, spread over its orders of magnitude, and often right beside a power of two, one
/// of `thresholds`, or the limit.
std::int64_t draw_size(std::int64_t limit, std::initializer_list<std::int64_t> thresholds = {});
/// Like draw_size, but mostly in the top orders of magnitude, so that a large budget makes a large case.
std::int64_t draw_main_size(std::int64_t limit, std::initializer_list<std::int64_t> thresholds = {});
/// Any number of axes up to `max_rank` whose sizes multiply to `size`.
Shape draw_factors(std::int64_t size, int max_rank);

/// From 1 to 5,000, and often beside a count at which descriptors take another way to the device.
std::int64_t draw_part_count(std::int64_t budget);
/// Often a scalar, and sometimes empty or wider than a block's tile.
Shape draw_slice_shape(std::int64_t budget);
/// A value of `dtype` outside [0, bound).
std::int64_t draw_bad_index(std::int64_t bound, DType dtype);

DType draw_ordered_dtype();
DType draw_any_dtype();
DType draw_other_dtype(DType dtype);
DType draw_index_dtype();

Recipe draw_recipe();
/// Small tensors are spelled out, so that a saved case shows its values. Large ones stay recipes.
TensorSource tensor_from(const TensorType& type, Recipe recipe);
TensorSource draw_tensor(const TensorType& type);
/// For data that is only moved: random bits, so that a misplaced element shows.
TensorSource draw_payload(const TensorType& type);

/// Now and then overrides a threshold of the policy, so that small inputs take the paths of large ones.
void draw_threshold(Case& test_case, const std::string& name, std::initializer_list<std::int64_t> values);

}  // namespace lockstep::properties
