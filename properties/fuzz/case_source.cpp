#include "properties/fuzz/case_source.h"

#include "harness/model/registry.h"
#include "harness/support/hash.h"

namespace lockstep::properties {
namespace {

using namespace harness;

/// One slow call may be a library loading.
constexpr int kCompilationsToAdapt = 3;
constexpr int kCasesPerShape = 100;

}  // namespace

bool CaseSource::note_compilation(const std::string& op) {
  return ++operations_.at(op).compilations == kCompilationsToAdapt;
}

Case CaseSource::generate(std::uint64_t index) {
  // Hashed, so that no count of shards leaves one with only some of the operations.
  const std::uint64_t random = mix(seed_, index);
  const Model* model = models_.empty() ? nullptr : &models_[random % models_.size()];
  PerOperation& of =
      model != nullptr
          ? operations_.at(model->op)
          : std::next(operations_.begin(), static_cast<std::ptrdiff_t>(random % operations_.size()))->second;

  if (of.shape && ++of.cases_of_shape % kCasesPerShape != 0)
    return generate_case(centred_on(*of.shape, of.space, std::nullopt), seed_, index);

  Case test_case =
      generate_case(model != nullptr ? centred_on(*model, of.space, random) : of.space, seed_, index);
  if (of.compilations >= kCompilationsToAdapt) {
    const Operation& operation = find_operation(test_case.op);
    of.shape = model_of(operation, operation.load(test_case));
  }
  return test_case;
}

}  // namespace lockstep::properties
