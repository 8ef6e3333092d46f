#include "harness/emulator/marks.h"

#include "kernels/simt/host/emulator.h"

namespace lockstep::emulator {
namespace {

std::map<std::string, bool>& registry() {
  static std::map<std::string, bool> reached;
  return reached;
}

}  // namespace

bool* register_mark(const char* name) noexcept {
  return &registry()[name];
}

const std::map<std::string, bool>& marks() {
  return registry();
}

}  // namespace lockstep::emulator
