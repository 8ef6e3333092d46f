#pragma once

namespace lockstep::harness {

const char* version();
/// The commit that was built, with "-dirty" if the tree had changes, or "unknown" outside a checkout.
const char* commit();

}  // namespace lockstep::harness
