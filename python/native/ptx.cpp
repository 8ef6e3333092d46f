#include "python/native/ptx.h"

#ifdef LOCKSTEP_WITH_PTX

#include <nanobind/stl/array.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <bit>
#include <cstring>
#include <set>

#include "harness/ptx/errors.h"
#include "harness/ptx/interpreter.h"

namespace lockstep::python {
namespace {

namespace nb = nanobind;

/// An address, its bytes, and its name.
using Buffer = std::tuple<std::uintptr_t, std::size_t, std::string>;

/// Lends the interpreter an array library's memory for one launch, and a session unless a worker has given
/// one.
class Loan {
 public:
  Loan(ptx::Interpreter& device, const std::vector<Buffer>& buffers)
      : device_(&device), has_own_session_(!device.has_session()) {
    if (has_own_session_) device.use(&session_, false);
    for (const auto& [address, bytes, name] : buffers) {
      auto* data = std::bit_cast<std::byte*>(address);
      if (bytes == 0) continue;
      if (device.memory_at(data) == ptx::Device::Memory::Host) {
        mapped_.push_back(device.heap().map(data, bytes, name).data);
      } else {
        // The library may have written it unseen.
        const ptx::Allocation& own = *device.heap().holding(data);
        std::memset(own.unwritten.get(), 0, own.bytes);
      }
    }
  }
  ~Loan() {
    for (std::byte* data : mapped_) device_->release(data);
    if (has_own_session_) device_->use(nullptr, false);
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

 private:
  ptx::Interpreter* device_;
  bool has_own_session_;
  ptx::Session session_;
  std::vector<std::byte*> mapped_;
};

void launch(const std::string& text, const std::string& name, const ptx::Extent& grid,
            const ptx::Extent& block, std::size_t shared_bytes, const std::vector<nb::bytes>& arguments,
            const std::vector<Buffer>& buffers) {
  // The interpreter knows a module by the address of its text.
  static std::set<std::string> texts;
  ptx::Interpreter& device = ptx::Interpreter::instance();
  const Loan loan(device, buffers);
  if (ptx::Kernel* kernel = device.kernel(texts.insert(text).first->c_str(), name.c_str())) {
    std::vector<void*> pointers;
    for (const ptx::Span& parameter : kernel->program->parameters) {
      if (pointers.size() == arguments.size() || arguments[pointers.size()].size() < parameter.bytes)
        throw ptx::Unimplemented("the PTX interpreter cannot pass argument {} of {}", pointers.size(), name);
      pointers.push_back(const_cast<char*>(arguments[pointers.size()].c_str()));
    }
    kernel->max_dynamic_shared_bytes = ptx::card::kSharedBytes;
    device.launch(*kernel, {grid, block, {}, shared_bytes}, pointers.data());
  }
  if (device.has_failed()) std::rethrow_exception(device.session().error);
}

}  // namespace

void define_ptx(nb::module_& module) {
  module.def("launch_ptx", launch);
}

}  // namespace lockstep::python

#else

void lockstep::python::define_ptx(nanobind::module_& /*module*/) {}

#endif
