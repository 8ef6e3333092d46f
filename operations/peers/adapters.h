// The peers' operations. Each takes only the dtypes of the scorecard, since every one costs build time.
#pragma once

#include <lockstep/plugin.hpp>

namespace lockstep::benchmarks {

plugin::Operation cub_topk();
plugin::Operation cub_segmented_topk();
plugin::Operation cub_where();
plugin::Operation thrust_searchsorted();
plugin::Operation thrust_bucketize();

/// Whether the installed CUB has DeviceTopK.
bool has_device_topk();
void device_topk(const plugin::Call& call);

}  // namespace lockstep::benchmarks
