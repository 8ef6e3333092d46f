#include "harness/model/case.h"

#include "harness/tensor/npy.h"

namespace lockstep::harness {

const TensorType& type_of(const TensorSource& source) {
  if (const auto* cooked = std::get_if<CookedTensor>(&source)) return cooked->type;
  if (const auto* file = std::get_if<NpyTensor>(&source)) return file->type;
  return std::get<Tensor>(source);
}

Tensor load(const TensorSource& source) {
  if (const auto* cooked = std::get_if<CookedTensor>(&source)) return cook(cooked->type, cooked->recipe);
  if (const auto* file = std::get_if<NpyTensor>(&source)) return read_npy(file->path, file->type.dtype);
  return std::get<Tensor>(source);
}

void cut_range(TensorSource& source, std::size_t axis, std::int64_t begin, std::int64_t end) {
  if (auto* cooked = std::get_if<CookedTensor>(&source);
      cooked != nullptr && cooked->type.size() > kMaxSpelledOut) {
    cooked->type.shape[axis] -= end - begin;
  } else {
    source = without_range(load(source), axis, begin, end);
  }
}

std::int64_t Case::input_elements() const {
  std::int64_t total = 0;
  for (const TensorSource& input : inputs) total += type_of(input).size();
  return total;
}

}  // namespace lockstep::harness
