// Which case each number of a fuzzing run stands for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "properties/aims.h"
#include "properties/fuzz/like.h"

namespace lockstep::properties {

/// Each case is a function of the seed and its index alone, until an operation keeps to few shapes.
class CaseSource {
 public:
  explicit CaseSource(std::uint64_t seed) : seed_(seed) {}

  void add(const CaseSpace& space) { operations_.emplace(space.op, PerOperation{space, LargeAims(space)}); }
  /// Their operations must have been added.
  void centre_on(std::vector<Model> models) { models_ = std::move(models); }
  /// For an implementation that compiles for each shape.
  void keep_to_few_shapes(const std::string& op);

  [[nodiscard]] const std::string& op_at(std::uint64_t index) const;
  [[nodiscard]] bool stands_for_large(std::uint64_t index) const;
  /// For such an index. Nothing if the declaration leaves no room.
  [[nodiscard]] std::optional<harness::Case> large(std::uint64_t index) const;
  /// Every index has one of these, which also stands in for a large one that would take too long.
  harness::Case usual(std::uint64_t index);
  /// For an implementation that is too slow even for that.
  harness::Case small(std::uint64_t index);

 private:
  struct PerOperation {
    CaseSpace space;
    LargeAims large;
    std::optional<std::vector<Aim>> covering = {};  ///< Set once it keeps to few shapes.
    std::map<std::uint64_t, std::optional<Model>> shapes = {};
  };

  [[nodiscard]] const Model* model_at(std::uint64_t index) const;
  /// The same for every index that shares a shape.
  const std::optional<Model>& shape_at(std::uint64_t index);
  CaseSpace space_at(std::uint64_t index);

  std::uint64_t seed_;
  std::map<std::string, PerOperation> operations_;
  std::vector<Model> models_;
};

}  // namespace lockstep::properties
