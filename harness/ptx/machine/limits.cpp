#include <fmt/ranges.h>

#include "harness/ptx/machine/grid.h"

namespace lockstep::ptx {

void describe(const Program& program, Kernel& kernel) {
  kernel.program = &program;
  kernel.target = program.module->syntax().target;
  const std::uint64_t bound =
      std::max(volume(program.kernel->max_threads), volume(program.kernel->required_threads));
  kernel.max_threads = static_cast<unsigned>(
      bound == 0 ? card::kBlockThreads : std::min<std::uint64_t>(bound, card::kBlockThreads));
  kernel.static_shared_bytes = program.static_shared_bytes;
  kernel.local_bytes = program.local_bytes;
  kernel.max_dynamic_shared_bytes =
      card::kDefaultSharedBytes - std::min(card::kDefaultSharedBytes, kernel.static_shared_bytes);
}

std::uint64_t capacity(const Program& program, const LaunchShape& shape) {
  return std::uint64_t{card::kRealMultiprocessors} *
         card::occupancy(volume(shape.block), shape.shared_bytes + program.static_shared_bytes);
}

LaunchShape checked_shape(const Kernel& kernel, LaunchShape shape) {
  const Program& program = *kernel.program;
  const Function& function = *program.kernel;
  const auto require = [&](bool holds, std::string_view format, const auto&... values) {
    if (holds) return;
    throw Violation(Fault::FailedLaunch, "{}: {} is launched with {}", program.module->where(function.site),
                    plain_name(function.name), fmt::format(fmt::runtime(format), values...));
  };
  if (shape.cluster == Extent{})
    shape.cluster = function.required_cluster != Extent{} ? function.required_cluster : Extent{1, 1, 1};
  for (unsigned axis = 0; axis < 3; ++axis) {
    const char name = "xyz"[axis];
    require(shape.block[axis] - 1 < card::kBlock[axis], "{} threads along {}, and the limit is {}",
            shape.block[axis], name, card::kBlock[axis]);
    require(shape.grid[axis] - 1 < card::kGrid[axis], "{} blocks along {}, and the limit is {}",
            shape.grid[axis], name, card::kGrid[axis]);
    require(shape.cluster[axis] - 1 < card::kClusterSize && shape.grid[axis] % shape.cluster[axis] == 0,
            "{} blocks along {}, in clusters of {}", shape.grid[axis], name, shape.cluster[axis]);
  }
  require(volume(shape.block) <= kernel.max_threads, "{} threads a block, and the limit is {}",
          volume(shape.block), kernel.max_threads);
  require(function.required_threads == Extent{} || function.required_threads == shape.block,
          "blocks of {}, and needs {}", shape.block, function.required_threads);
  require(function.required_cluster == Extent{} || function.required_cluster == shape.cluster,
          "clusters of {}, and needs {}", shape.cluster, function.required_cluster);
  const unsigned largest = kernel.allows_large_clusters ? card::kClusterSize : card::kPortableClusterSize;
  require(volume(shape.cluster) <= largest, "{} blocks a cluster, and the limit is {}", volume(shape.cluster),
          largest);
  require(program.static_shared_bytes <= card::kSharedBytes, "{} bytes of static shared memory",
          program.static_shared_bytes);
  require(shape.shared_bytes <= kernel.max_dynamic_shared_bytes,
          "{} bytes of dynamic shared memory, and the limit is {}; cudaFuncSetAttribute can raise it to {}",
          shape.shared_bytes, kernel.max_dynamic_shared_bytes.load(),
          card::kSharedBytes - program.static_shared_bytes);
  require(program.local_bytes <= card::kLocalBytes, "{} bytes of local memory a thread", program.local_bytes);
  require(!shape.is_cooperative || volume(shape.grid) <= capacity(program, shape),
          "{} cooperating blocks, and the card holds {}", volume(shape.grid), capacity(program, shape));
  return shape;
}

}  // namespace lockstep::ptx
