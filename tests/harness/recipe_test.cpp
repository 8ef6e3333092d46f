#include "harness/tensor/recipe.h"

#include <gtest/gtest.h>

#include "harness/tensor/compare.h"

namespace lockstep::harness {
namespace {

TEST(Pantry, GivesWhatCookGivesWhateverCameBefore) {
  Pantry pantry;
  for (const Shape& shape : {Shape{3, 7000}, Shape{50000}, Shape{200, 100}, Shape{0, 5}, Shape{50000}}) {
    for (const DType dtype : {DType::Float16, DType::Int32, DType::Float32}) {
      for (const Recipe& recipe : {Recipe{}, Recipe{.seed = 1}, Recipe{.sorted = true},
                                   Recipe{DataKind::Descending}, Recipe{DataKind::Runs}}) {
        const TensorType type{dtype, shape};
        const Tensor kept = pantry.cook(type, recipe);
        ASSERT_EQ(kept.type(), type);
        ASSERT_EQ(first_difference(kept, cook(type, recipe)), std::nullopt) << to_string(type);
      }
    }
  }
}

TEST(Pantry, DrawsOnlyOnceForSmallerShapes) {
  Pantry pantry;
  const Tensor large = pantry.cook({DType::Float32, {50000}}, {});
  EXPECT_EQ(pantry.cook({DType::Float32, {200, 100}}, {}).data(), large.data());
}

}  // namespace
}  // namespace lockstep::harness
