#include "harness/plugin/loading.h"

#include <dlfcn.h>

#include <cstring>
#include <filesystem>
#include <lockstep/plugin.hpp>
#include <map>

#include "harness/emulator/heartbeat.h"
#include "harness/plugin/definitions.h"
#include "harness/support/errors.h"

namespace lockstep::harness {
namespace {

/// Each is null for a plugin that lacks it.
struct OptionalSymbols {
  decltype(&lockstep_plugin_message) message;
  decltype(&lockstep_plugin_prepare) prepare;
};

/// Implementations that are part of this program have no entry.
std::map<const lockstep_implementation*, OptionalSymbols>& optional_symbols() {
  static std::map<const lockstep_implementation*, OptionalSymbols> by_table;
  return by_table;
}

}  // namespace

void share_heartbeat(void* library) {
  if (void* theirs = dlsym(library, "lockstep_heartbeat"))
    *static_cast<decltype(lockstep_heartbeat)*>(theirs) = lockstep_heartbeat;
}

decltype(lockstep_implementation::run) preparation_of(const lockstep_implementation& table) {
  const auto symbols = optional_symbols().find(&table);
  return symbols != optional_symbols().end() ? symbols->second.prepare : nullptr;
}

std::string whole_message(const lockstep_implementation& table, const lockstep_reply& reply) {
  std::string start(reply.message, strnlen(reply.message, sizeof(reply.message)));
  if (start.size() < sizeof(reply.message) - 1) return start;
  const char* whole = plugin::last_message().c_str();
  if (const auto symbols = optional_symbols().find(&table); symbols != optional_symbols().end())
    whole = symbols->second.message != nullptr ? symbols->second.message() : nullptr;
  return whole != nullptr && std::string_view(whole).starts_with(start) ? whole : start;
}

const lockstep_implementation* load_plugin(const std::string& path, lockstep_backend backend) {
  if (!std::filesystem::exists(path)) {
    throw BadInput("unknown implementation \"{}\": it is neither built in nor the path of a plugin", path);
  }
  // An absolute path keeps dlopen from searching the system's libraries. The plugin stays loaded for good.
  void* library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw BadInput("cannot load the plugin: {}", dlerror());
  const auto entry = reinterpret_cast<decltype(&lockstep_plugin)>(dlsym(library, "lockstep_plugin"));
  if (entry == nullptr) throw BadInput("{} does not export lockstep_plugin", path);

  share_heartbeat(library);
  const auto definitions =
      reinterpret_cast<decltype(&lockstep_definitions)>(dlsym(library, "lockstep_definitions"));
  for (std::size_t i = 0; definitions != nullptr && definitions(i) != nullptr; ++i)
    within(path, [&] { register_definition(*definitions(i)); });

  // A plugin for the interpreter has the same functions as one for the GPU, over another runtime.
  if ((dlsym(library, "lockstep_ptx_plugin") != nullptr) != (backend == LOCKSTEP_BACKEND_PTX)) return nullptr;
  const lockstep_implementation* table =
      entry(backend == LOCKSTEP_BACKEND_PTX ? LOCKSTEP_BACKEND_CUDA : backend);
  if (table == nullptr) return nullptr;
  if (table->version < 1 || table->version > LOCKSTEP_PLUGIN_VERSION) {
    throw BadInput("{} is of plugin version {}, and this lockstep loads versions up to {}", path,
                   table->version, int{LOCKSTEP_PLUGIN_VERSION});
  }
  if (table->name == nullptr || table->algorithm == nullptr || table->plan == nullptr ||
      table->run == nullptr) {
    throw BadInput("{} leaves name, algorithm, plan or run null", path);
  }
  optional_symbols()[table] = {
      reinterpret_cast<decltype(&lockstep_plugin_message)>(dlsym(library, "lockstep_plugin_message")),
      reinterpret_cast<decltype(&lockstep_plugin_prepare)>(dlsym(library, "lockstep_plugin_prepare"))};
  return table;
}

}  // namespace lockstep::harness
