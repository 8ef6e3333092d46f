#include "operations/own_kernels.h"

#include <map>

#include "operations/common/adapter.h"

namespace lockstep::inline LOCKSTEP_TARGET {
namespace {

const lockstep_implementation* implementation(lockstep_backend backend) {
#define LOCKSTEP_CALL_ADAPTER(name) adapters::name##_adapter().operation,
  static const plugin::Implementation own("lockstep", backend,
                                          {LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_CALL_ADAPTER)});
#undef LOCKSTEP_CALL_ADAPTER
  return own.get(backend);
}

}  // namespace

#ifdef LOCKSTEP_EMULATED
const lockstep_implementation* emulated_kernels() {
  return implementation(LOCKSTEP_BACKEND_HOST);
}

const OwnFeatures& own_features(std::string_view op) {
#define LOCKSTEP_CALL_ADAPTER(name) {#name, adapters::name##_adapter().features},
  static const std::map<std::string_view, OwnFeatures> all{
      LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_CALL_ADAPTER)};
#undef LOCKSTEP_CALL_ADAPTER
  return all.at(op);
}

#else
const lockstep_implementation* gpu_kernels() {
  return implementation(LOCKSTEP_BACKEND_CUDA);
}

#endif

void adapters::throw_on_failure(const Status& status) {
  plugin::reject_unless(status.code != StatusCode::InvalidArgument, status.message);
  plugin::unsupported_unless(status.code != StatusCode::Unsupported, status.message);
  if (!status.ok()) throw plugin::Refusal(LOCKSTEP_FAILED, status.message);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET
