// Centres generated cases on the shapes that a user really runs.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "harness/model/operation.h"
#include "properties/cases.h"

namespace lockstep::properties {

/// What is kept of a user's workload or case.
struct Model {
  std::string op;
  DType dtype = DType::Float32;
  harness::Attributes options;  ///< Flags and choices.
  harness::Measures measures;
  std::vector<std::string> unused = {};  ///< Attributes that it leaves out, such as top-k's extensions.
  std::int64_t elements = 0;             ///< Of its inputs.
};

/// Nothing for a problem that the contract rejects.
std::optional<Model> model_of(const harness::Operation& operation, const harness::Problem& problem);

/// From a workloads CSV, or from a case file if the name does not end in .csv. Throws BadInput.
std::vector<Model> read_models(const std::filesystem::path& path,
                               const std::function<bool(const std::string& op)>& wanted);

/// `space` narrowed to the model's dtype and options, and to sizes near its own. `random` picks how near;
/// without it, only the number of rows is free.
CaseSpace centred_on(const Model& model, CaseSpace space, std::optional<std::uint64_t> random);

/// A case with the model's own sizes. Nothing if the space's cap or its declaration rules that out.
std::optional<harness::Case> generate_at_full_size(const Model& model, const CaseSpace& space,
                                                   std::uint64_t random);

}  // namespace lockstep::properties
