#include "operations/peers/peers.h"

#ifdef LOCKSTEP_WITH_CUDA
#include "operations/peers/adapters.h"
#endif

namespace lockstep::benchmarks {

const lockstep_implementation* find_peer([[maybe_unused]] const std::string& name,
                                         [[maybe_unused]] lockstep_backend backend) {
#ifdef LOCKSTEP_WITH_CUDA
  static const plugin::Implementation cub("cub", LOCKSTEP_BACKEND_CUDA,
                                          {cub_topk(), cub_segmented_topk(), cub_where()});
  static const plugin::Implementation thrust("thrust", LOCKSTEP_BACKEND_CUDA,
                                             {thrust_searchsorted(), thrust_bucketize()});
  return (name == "cub" ? cub : thrust).get(backend);
#else
  return nullptr;
#endif
}

}  // namespace lockstep::benchmarks
