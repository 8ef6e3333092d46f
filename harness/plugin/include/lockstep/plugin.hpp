// A header-only C++ layer over plugin.h: an implementation is a list of operations, each one function.
#pragma once

#include <lockstep/call.h>
#include <lockstep/dtype.h>
#include <lockstep/plugin.h>
#include <lockstep/preparation.h>

#include <algorithm>
#include <bit>
#include <exception>
#include <functional>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep::plugin {

/// Ends a call with a result other than LOCKSTEP_OK. Any other exception counts as LOCKSTEP_FAILED.
class Refusal : public std::runtime_error {
 public:
  Refusal(lockstep_result result, const std::string& cause) : std::runtime_error(cause), result_(result) {}
  [[nodiscard]] lockstep_result result() const { return result_; }

 private:
  lockstep_result result_;
};

inline void reject_unless(bool condition, const char* cause) {
  if (!condition) throw Refusal(LOCKSTEP_REJECTED, cause);
}

inline void unsupported_unless(bool condition, const char* limit) {
  if (!condition) throw Refusal(LOCKSTEP_UNSUPPORTED, limit);
}

class Tensor {
 public:
  explicit Tensor(const lockstep_tensor& raw) : raw_(&raw) {}

  template <class T = void>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(raw_->data);
  }
  [[nodiscard]] DType dtype() const { return static_cast<DType>(raw_->dtype); }
  [[nodiscard]] std::size_t rank() const { return static_cast<std::size_t>(raw_->rank); }
  [[nodiscard]] std::span<const std::int64_t> shape() const { return {raw_->shape, rank()}; }
  [[nodiscard]] std::int64_t size() const { return product(shape()); }

  /// The tensor as a matrix whose rows run along its last axis.
  [[nodiscard]] std::int64_t rows() const { return rank() == 0 ? 1 : product(shape().first(rank() - 1)); }
  [[nodiscard]] std::int64_t cols() const { return rank() == 0 ? 1 : shape().back(); }
  [[nodiscard]] std::int64_t row_stride() const { return raw_->row_stride; }

  static std::int64_t product(std::span<const std::int64_t> extents) {
    return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies{});
  }

 private:
  const lockstep_tensor* raw_;
};

/// An operation's function gets each call twice: once to plan it, with null pointers, and once to run it.
class Call {
 public:
  Call(const lockstep_call& raw, lockstep_reply& reply, bool planning)
      : raw_(&raw), reply_(&reply), planning_(planning) {}

  [[nodiscard]] bool planning() const { return planning_; }
  [[nodiscard]] std::string_view algorithm() const { return raw_->algorithm; }
  [[nodiscard]] std::size_t input_count() const { return raw_->input_count; }
  [[nodiscard]] std::size_t output_count() const { return raw_->output_count; }
  [[nodiscard]] Tensor input(std::size_t index) const { return Tensor(raw_->inputs[index]); }
  [[nodiscard]] Tensor output(std::size_t index) const { return Tensor(raw_->outputs[index]); }
  /// In elements, for an operation that declares `layouts`.
  [[nodiscard]] std::vector<std::int64_t> input_strides(std::size_t index) const {
    return strides_of(input(index), raw_->input_strides, index);
  }
  [[nodiscard]] std::vector<std::int64_t> output_strides(std::size_t index) const {
    return strides_of(output(index), raw_->output_strides, index);
  }

  [[nodiscard]] std::span<const lockstep_attribute> attributes() const {
    return {raw_->attributes, raw_->attribute_count};
  }
  [[nodiscard]] std::span<const std::int64_t> list(std::string_view name) const {
    for (const lockstep_attribute& attribute : attributes()) {
      if (name == attribute.name) return {attribute.values, attribute.count};
    }
    throw std::invalid_argument("the call has no attribute " + std::string(name));
  }
  [[nodiscard]] std::int64_t integer(std::string_view name) const { return list(name).front(); }
  /// A float attribute of a declared operation.
  [[nodiscard]] double real(std::string_view name) const { return std::bit_cast<double>(integer(name)); }
  [[nodiscard]] bool flag(std::string_view name) const { return integer(name) != 0; }
  [[nodiscard]] DType dtype(std::string_view name) const { return static_cast<DType>(integer(name)); }

  [[nodiscard]] std::span<const lockstep_attribute> tuning() const {
    return {raw_->tuning, raw_->tuning_count};
  }
  [[nodiscard]] Workspace workspace() const { return {raw_->workspace, raw_->workspace_bytes}; }
  [[nodiscard]] Stream stream() const { return static_cast<Stream>(raw_->stream); }

  [[nodiscard]] DeviceStatus* device_status() const {
    return reinterpret_cast<DeviceStatus*>(raw_->device_status);
  }

  /// Answers for planning.
  void set_workspace_bytes(std::size_t bytes) const { reply_->workspace_bytes = bytes; }
  void set_shared_bytes(std::size_t bytes) const { reply_->shared_bytes = bytes; }
  void set_chosen(std::string_view name) const { name.copy(reply_->chosen, sizeof(reply_->chosen) - 1); }

 private:
  static std::vector<std::int64_t> strides_of(const Tensor& tensor, const std::int64_t* const* stated,
                                              std::size_t index) {
    if (stated != nullptr) return {stated[index], stated[index] + tensor.rank()};
    std::vector<std::int64_t> strides(tensor.rank(), 1);
    for (std::size_t axis = tensor.rank(); axis > 1; --axis)
      strides[axis - 2] =
          axis == tensor.rank() ? tensor.row_stride() : strides[axis - 1] * tensor.shape()[axis - 1];
    return strides;
  }

  const lockstep_call* raw_;
  lockstep_reply* reply_;
  bool planning_;
};

struct Operation {
  std::string op;
  std::function<void(const Call&)> function;
  std::vector<std::string> algorithms = {"auto"};
  /// JSON that says where the operation departs from the contract. Empty if it does not.
  std::string declaration = {};
  /// Follows a run, and is never timed: for bringing the kernel's own results into the outputs.
  std::function<void(const Call&)> collect = {};
  /// Precedes a run, and is never timed: for what a user does once for many calls, as preparation.h says.
  std::function<void(const Call&)> prepare = {};
};

/// The cause of this thread's last failure, of which a reply holds only the start.
inline std::string& last_message() {
  static thread_local std::string message;
  return message;
}

/// What LOCKSTEP_PLUGIN makes.
class Implementation {
 public:
  Implementation(std::string name, lockstep_backend backend, std::vector<Operation> operations)
      : name_(std::move(name)), operations_(std::move(operations)), table_{LOCKSTEP_PLUGIN_VERSION,
                                                                           name_.c_str(),
                                                                           backend,
                                                                           this,
                                                                           &algorithm,
                                                                           &declaration,
                                                                           &call<Step::Plan>,
                                                                           &call<Step::Run>,
                                                                           &call<Step::Collect>} {}
  Implementation(const Implementation&) = delete;
  Implementation& operator=(const Implementation&) = delete;
  ~Implementation() = default;

  [[nodiscard]] const lockstep_implementation* get(lockstep_backend backend) const {
    return backend == table_.backend ? &table_ : nullptr;
  }

  static lockstep_result prepare(void* context, const lockstep_call* raw, lockstep_reply* reply) {
    return call<Step::Prepare>(context, raw, reply);
  }

 private:
  enum class Step { Plan, Prepare, Run, Collect };

  static const Operation* find(void* context, std::string_view op) {
    for (const Operation& operation : static_cast<const Implementation*>(context)->operations_) {
      if (operation.op == op) return &operation;
    }
    return nullptr;
  }

  static const char* algorithm(void* context, const char* op, std::size_t index) {
    const Operation* operation = find(context, op);
    const bool exists = operation != nullptr && index < operation->algorithms.size();
    return exists ? operation->algorithms[index].c_str() : nullptr;
  }

  static const char* declaration(void* context, const char* op) {
    const Operation* operation = find(context, op);
    return operation != nullptr && !operation->declaration.empty() ? operation->declaration.c_str() : nullptr;
  }

  template <Step Which>
  static lockstep_result call(void* context, const lockstep_call* raw, lockstep_reply* reply) {
    try {
      const Operation* operation = find(context, raw->op);
      unsupported_unless(operation != nullptr, "the implementation lacks this operation");
      unsupported_unless(
          std::count(operation->algorithms.begin(), operation->algorithms.end(), raw->algorithm) > 0,
          "the operation has no algorithm of this name");
      const auto& function = Which == Step::Collect   ? operation->collect
                             : Which == Step::Prepare ? operation->prepare
                                                      : operation->function;
      if (function) function(Call(*raw, *reply, Which == Step::Plan));
      return LOCKSTEP_OK;
    } catch (const std::exception& error) {
      last_message().assign(error.what()).copy(reply->message, sizeof(reply->message) - 1);
      const auto* refusal = dynamic_cast<const Refusal*>(&error);
      return refusal != nullptr ? refusal->result() : LOCKSTEP_FAILED;
    }
  }

  std::string name_;
  std::vector<Operation> operations_;
  lockstep_implementation table_;
};

}  // namespace lockstep::plugin

// A plugin built by nvcc gets device pointers. Any other gets host pointers, unless it says otherwise.
#if !defined(LOCKSTEP_PLUGIN_BACKEND) && defined(__CUDACC__)
#define LOCKSTEP_PLUGIN_BACKEND LOCKSTEP_BACKEND_CUDA
#elif !defined(LOCKSTEP_PLUGIN_BACKEND)
#define LOCKSTEP_PLUGIN_BACKEND LOCKSTEP_BACKEND_HOST
#endif

/// Exports a plugin. The arguments after its name are plugin::Operation values.
#define LOCKSTEP_PLUGIN(name, ...)                                                              \
  extern "C" const lockstep_implementation* lockstep_plugin(lockstep_backend backend) {         \
    static const lockstep::plugin::Implementation implementation(name, LOCKSTEP_PLUGIN_BACKEND, \
                                                                 {__VA_ARGS__});                \
    return implementation.get(backend);                                                         \
  }                                                                                             \
  extern "C" lockstep_result lockstep_plugin_prepare(void* context, const lockstep_call* call,  \
                                                     lockstep_reply* reply) {                   \
    return lockstep::plugin::Implementation::prepare(context, call, reply);                     \
  }                                                                                             \
  extern "C" const char* lockstep_plugin_message() {                                            \
    return lockstep::plugin::last_message().c_str();                                            \
  }
