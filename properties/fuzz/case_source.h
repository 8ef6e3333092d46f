// Which case each number of a fuzzing run stands for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "properties/fuzz/like.h"

namespace lockstep::properties {

class CaseSource {
 public:
  explicit CaseSource(std::uint64_t seed) : seed_(seed) {}

  void add(const CaseSpace& space) { operations_[space.op].space = space; }
  /// Their operations must have been added.
  void centre_on(std::vector<Model> models) { models_ = std::move(models); }

  /// After a few of these, the operation's cases keep to a few shapes. Returns true at that point.
  bool note_compilation(const std::string& op);

  /// A function of the seed and the index alone, unless the operation compiles.
  harness::Case generate(std::uint64_t index);

 private:
  struct PerOperation {
    CaseSpace space;
    int compilations = 0;
    std::optional<Model> shape;
    int cases_of_shape = 0;
  };

  std::uint64_t seed_;
  std::map<std::string, PerOperation> operations_;
  std::vector<Model> models_;
};

}  // namespace lockstep::properties
