#include "properties/fuzz/case_source.h"

#include "harness/model/registry.h"
#include "harness/support/hash.h"
#include "properties/outline.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr std::uint64_t kLargeEvery = 14;
constexpr std::uint64_t kFullSizeEvery = 4;  ///< Of those.
constexpr std::uint64_t kSeriesEvery = 250;
constexpr std::uint64_t kFirstSeries = 37;
constexpr std::int64_t kSmall = 512;

// With few shapes. Each comes round again and again, so that a short run meets them all.
constexpr std::uint64_t kCasesInARow = 5;
constexpr std::uint64_t kCasesOfASetOfShapes = 2000;
constexpr std::uint64_t kShapesByChance = 5;
/// A large case or a series compiles anew, so only one in so many is kept.
constexpr std::uint64_t kThinning = 7;

}  // namespace

void CaseSource::keep_to_few_shapes(const std::string& op) {
  PerOperation& of = operations_.at(op);
  of.covering = models_.empty() ? covering_aims(of.space) : std::vector<Aim>{};
}

// Hashed, so that no count of shards leaves one with only some of the operations.
const Model* CaseSource::model_at(std::uint64_t index) const {
  return models_.empty() ? nullptr : &models_[mix(seed_, index) % models_.size()];
}

const std::string& CaseSource::op_at(std::uint64_t index) const {
  if (const Model* model = model_at(index)) return model->op;
  return std::next(operations_.begin(), static_cast<std::ptrdiff_t>(mix(seed_, index) % operations_.size()))
      ->first;
}

bool CaseSource::stands_for_large(std::uint64_t index) const {
  const std::uint64_t block = index / kLargeEvery;
  if (block == 0 || index % kLargeEvery != mix(mix(seed_, 1), block) % kLargeEvery) return false;
  if (!models_.empty()) return block % kFullSizeEvery == 1;
  return !operations_.at(op_at(index)).covering || block % kThinning == 1;
}

std::optional<Case> CaseSource::large(std::uint64_t index) const {
  const std::uint64_t random = mix(mix(seed_, 2), index);
  const PerOperation& of = operations_.at(op_at(index));
  if (const Model* model = model_at(index)) return generate_at_full_size(*model, of.space, random);
  const std::optional<Aim> aim = of.large.at(index / kLargeEvery - 1, seed_);
  return aim ? generate_aimed(of.space, *aim, random) : std::nullopt;
}

const std::optional<Model>& CaseSource::shape_at(std::uint64_t index) {
  PerOperation& of = operations_.at(op_at(index));
  const std::vector<Aim>& aims = of.covering.value();
  const std::uint64_t count = std::max<std::uint64_t>(aims.size() + kShapesByChance, 20);
  const std::uint64_t place = index / kCasesInARow % count;
  const std::uint64_t number = index / kCasesOfASetOfShapes * count + place;
  const auto [entry, is_new] = of.shapes.try_emplace(number);
  if (!is_new) return entry->second;

  const std::uint64_t random = mix(mix(seed_, 3), number);
  std::optional<Case> first =
      place < aims.size() ? generate_aimed(of.space, aims[place], random) : std::nullopt;
  const Model* model = model_at(index);
  if (!first)
    first = generate_case(model != nullptr ? centred_on(*model, of.space, random) : of.space, random, 0);
  return entry->second = model_of(find_operation(first->op), outline_of(*first));
}

CaseSpace CaseSource::space_at(std::uint64_t index) {
  const PerOperation& of = operations_.at(op_at(index));
  if (of.covering) {
    if (const std::optional<Model>& shape = shape_at(index))
      return centred_on(*shape, of.space, std::nullopt);
  }
  const Model* model = model_at(index);
  return model != nullptr ? centred_on(*model, of.space, mix(seed_, index)) : of.space;
}

Case CaseSource::usual(std::uint64_t index) {
  const std::uint64_t every = kSeriesEvery * (operations_.at(op_at(index)).covering ? kThinning : 1);
  CaseSpace space = space_at(index);
  if (index % every != kFirstSeries) return generate_case(space, seed_, index);

  space.max_elements = std::min(space.max_elements.value_or(kSmall), kSmall);
  space.declaration.rejects_bad_input = false;
  Case series = generate_case(space, seed_, index);
  for (std::uint64_t retry = 1; retry < 8 && series.input_elements() < 4; ++retry)
    series = generate_case(space, mix(seed_, retry), index);
  if (series.input_elements() <= kMaxSpelledOut)
    series.setup.calls = 40 + static_cast<std::int64_t>(mix(seed_, index) % 31);
  return series;
}

Case CaseSource::small(std::uint64_t index) {
  CaseSpace space = operations_.at(op_at(index)).space;
  space.max_elements = std::min(space.max_elements.value_or(kSmall), kSmall);
  return generate_case(space, seed_, index);
}

}  // namespace lockstep::properties
