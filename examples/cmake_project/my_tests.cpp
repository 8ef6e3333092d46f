#include <gtest/gtest-spi.h>

#include <lockstep/gtest.hpp>

TEST(MyBounds, AreRight) {
  LOCKSTEP_EXPECT_PASSES(my_bounds);
}

TEST(Argmax, HasItsPlantedBug) {
  EXPECT_NONFATAL_FAILURE(LOCKSTEP_EXPECT_PASSES(argmax, "--max-elements", "500"),
                          "the index -1 is out of range");
}

TEST(MyRmsNorm, IsRight) {
  LOCKSTEP_EXPECT_PASSES(rms_norm);
}
