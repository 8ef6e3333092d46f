// A loaded PTX file.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "harness/ptx/memory/heap.h"
#include "harness/ptx/program/program.h"

namespace lockstep::ptx {

/// Threads may share it. Its functions throw Malformed or Unimplemented.
class Module {
 public:
  /// The text and the heap must outlive it.
  Module(std::string_view text, Heap& heap);

  [[nodiscard]] const Syntax& syntax() const { return syntax_; }
  /// Decodes the kernel when it is first asked for.
  const Program& program(std::string_view kernel);

  /// These give null for a name that the module lacks.
  [[nodiscard]] const Function* function(std::string_view name) const;
  [[nodiscard]] const Variable* variable(std::string_view name) const;
  [[nodiscard]] const Allocation* storage(std::string_view name) const;
  /// Of a function, or of a variable in global or constant memory.
  [[nodiscard]] std::uint64_t address(std::string_view name) const;

  [[nodiscard]] std::string where(Site site) const { return syntax_.lines[site].name(); }
  /// By site, whether any thread has got there.
  [[nodiscard]] std::atomic<bool>* reached() const { return reached_.get(); }

 private:
  void initialise(const Variable& variable) const;

  struct Releaser {
    Heap* heap;
    void operator()(const Allocation* allocation) const { heap->release(allocation->data); }
  };

  Syntax syntax_;
  std::unordered_map<std::string_view, const Function*> functions_;
  std::unordered_map<std::string_view, const Variable*> variables_;
  std::unordered_map<std::string_view, std::unique_ptr<Allocation, Releaser>> storage_;
  std::unique_ptr<std::atomic<bool>[]> reached_;
  std::mutex mutex_;
  std::map<const Function*, Program> programs_;
};

/// A name as its author wrote it, without scopes and parameters.
std::string plain_name(std::string_view mangled);

}  // namespace lockstep::ptx
