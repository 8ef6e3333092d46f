// Finds by experiment what an implementation supports and promises.
#pragma once

#include <optional>
#include <string>

#include "harness/worker/worker.h"

namespace lockstep::properties {

struct ProbeResult {
  /// JSON. Nothing if no call could be made to pass under any promise.
  std::optional<std::string> declaration;
  /// A failure that remains under that declaration: a bug, or a limit that no key describes.
  std::optional<harness::Finding> finding;
};

/// It ignores the implementation's own declaration. It starts from one call that works under the loosest
/// promise, widens the inputs one value at a time, and then tightens the promise one key at a time.
ProbeResult probe(harness::Worker& worker, const std::string& op, const std::string& algorithm);

}  // namespace lockstep::properties
