// What a policy can test of a declared operation: its axes, their products, and its attributes.
#pragma once

#include "harness/declared/signature.h"
#include "harness/model/registry.h"

namespace lockstep::harness {

Features features_from(const Signature& signature);

}  // namespace lockstep::harness
