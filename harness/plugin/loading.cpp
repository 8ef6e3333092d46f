#include "harness/plugin/loading.h"

#include <dlfcn.h>

#include <filesystem>

#include "harness/support/errors.h"

namespace lockstep::harness {

const lockstep_implementation* load_plugin(const std::string& path, lockstep_backend backend) {
  if (!std::filesystem::exists(path)) {
    throw BadInput("unknown implementation \"{}\": it is neither built in nor the path of a plugin", path);
  }
  // An absolute path keeps dlopen from searching the system's libraries. The plugin stays loaded for good.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw BadInput("cannot load the plugin: {}", dlerror());
  const auto entry = reinterpret_cast<decltype(&lockstep_plugin)>(dlsym(library, "lockstep_plugin"));
  if (entry == nullptr) throw BadInput("{} does not export lockstep_plugin", path);

  const lockstep_implementation* table = entry(backend);
  if (table == nullptr) return nullptr;
  if (table->version < 1 || table->version > LOCKSTEP_PLUGIN_VERSION) {
    throw BadInput("{} is of plugin version {}, and this lockstep loads versions up to {}", path,
                   table->version, int{LOCKSTEP_PLUGIN_VERSION});
  }
  if (table->name == nullptr || table->algorithm == nullptr || table->plan == nullptr ||
      table->run == nullptr) {
    throw BadInput("{} leaves name, algorithm, plan or run null", path);
  }
  return table;
}

}  // namespace lockstep::harness
