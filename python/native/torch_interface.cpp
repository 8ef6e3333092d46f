#include "python/native/torch_interface.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <stdexcept>

#include "python/native/kernel_call.h"

namespace lockstep::python::torch {
namespace {

using Code = std::int32_t;
using Extents = const std::int64_t*;

/// One of PyTorch's functions. Most return 0 for success, and print their own cause otherwise.
template <class... Parameters>
class Function {
 public:
  explicit Function(const std::string& name, const char* library = "libtorch_cpu.so") : name_(name) {
    void* const loaded = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
    address = std::bit_cast<decltype(address)>(loaded == nullptr ? nullptr : dlsym(loaded, name.c_str()));
    if (address == nullptr)
      throw std::runtime_error(std::string(library) + " is not loaded, or lacks " + name);
  }

  void operator()(Parameters... arguments) const {
    if (address(arguments...) != 0) throw std::runtime_error("PyTorch's " + name_ + " failed");
  }

  Code (*address)(Parameters...) = nullptr;

 private:
  std::string name_;
};

template <class Result>
class Getter : Function<void*, Result*> {
 public:
  using Function<void*, Result*>::Function;

  Result of(void* handle) const {
    Result result{};
    (*this)(handle, &result);
    return result;
  }
};

std::array<Code, kNamedDTypeCount> dtype_codes() {
  std::array<Code, kNamedDTypeCount> codes{};
  for (int i = 0; i < kNamedDTypeCount; ++i)
    codes[i] = Function<>("aoti_torch_dtype_" + std::string(name_of(static_cast<DType>(i)))).address();
  return codes;
}

struct Interface {
  Function<const char*, const char*, const char*, std::uint32_t, void**> open_library{
      "aoti_torch_library_init_impl"};
  Function<void*, const char*, BoxedKernel, std::uint64_t> implement{"torch_library_impl"};

  Code cpu = Function<>("aoti_torch_device_type_cpu").address();
  Code cuda = Function<>("aoti_torch_device_type_cuda").address();
  std::array<Code, kNamedDTypeCount> dtypes = dtype_codes();

  Function<std::int64_t, Extents, Extents, Code, Code, Code, void**> empty{"aoti_torch_empty_strided"};
  Function<void*> delete_tensor{"aoti_torch_delete_tensor_object"};
  Function<void*, void*, Code> copy{"aoti_torch_copy_"};
  Function<void*, double> fill{"aoti_torch_aten_fill__Scalar"};
  Getter<void*> data{"torch_get_const_data_ptr"};
  Getter<std::int64_t> rank{"aoti_torch_get_dim"};
  Getter<Extents> shape{"aoti_torch_get_sizes"};
  Getter<Extents> strides{"aoti_torch_get_strides"};
  Getter<Code> dtype{"aoti_torch_get_dtype"};
  Getter<Code> device_type{"aoti_torch_get_device_type"};
  Getter<Code> device_index{"aoti_torch_get_device_index"};

  Function<std::size_t, void**> new_list{"torch_new_list_reserve_size"};
  Function<void*, Value> append{"torch_list_push_back"};
  Getter<std::size_t> length{"torch_list_size"};
  Function<void*, std::size_t, Value*> item{"torch_list_get_item"};
  Function<void*> delete_list{"torch_delete_list"};
  Getter<const char*> characters{"torch_string_c_str"};
  Function<void*> delete_string{"torch_delete_string"};
};

const Interface& api() {
  static const Interface interface;
  return interface;
}

template <class Item>
std::vector<Item> take_list(Value value) {
  void* const list = std::bit_cast<void*>(value);
  const std::size_t count = api().length.of(list);
  std::vector<Item> items;
  items.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    Value item = 0;
    api().item(list, i, &item);
    items.emplace_back(item);
  }
  api().delete_list(list);
  return items;
}

/// The elements from one row to the next, if all rows are dense and evenly spaced.
std::optional<std::int64_t> row_stride_of(std::span<const std::int64_t> shape, Extents strides) {
  const std::int64_t cols = shape.empty() ? 1 : shape.back();
  if (shape.empty() || std::ranges::count(shape, 0) > 0) return cols;
  if (cols > 1 && strides[shape.size() - 1] != 1) return std::nullopt;
  std::optional<std::int64_t> between;
  std::int64_t rows = 1;
  for (std::size_t axis = shape.size() - 1; axis-- > 0; rows *= shape[axis]) {
    if (shape[axis] == 1) continue;
    if (!between) between = strides[axis];
    if (strides[axis] != rows * *between) return std::nullopt;
  }
  return between.value_or(cols);
}

}  // namespace

bool takes_in_place(lockstep_tensor& tensor, const std::int64_t* strides, bool takes_gaps) {
  const std::span shape(tensor.shape, static_cast<std::size_t>(tensor.rank));
  const auto row_stride = row_stride_of(shape, strides);
  // A tensor that is known to be all zeros may have no memory.
  if (!row_stride || (tensor.data == nullptr && std::ranges::count(shape, 0) == 0)) return false;
  tensor.row_stride = *row_stride;
  return takes_gaps || shape.empty() || row_stride == shape.back();
}

void implement(const std::string& name, BoxedKernel kernel) {
  constexpr std::uint64_t kRelease = std::uint64_t{2} << 56 | std::uint64_t{10} << 48;
  for (const char* device : {"CPU", "CUDA"}) {
    void* library = nullptr;  // Never closed, which would withdraw the kernel.
    api().open_library("lockstep", device, __FILE__, __LINE__, &library);
    api().implement(library, name.c_str(), kernel, kRelease);
  }
}

void* current_stream(int gpu) {
  if (gpu == kHost) return nullptr;
  static const Function<Code, void**> find("aoti_torch_get_current_cuda_stream", "libtorch_cuda.so");
  void* stream = nullptr;
  find(gpu, &stream);
  return stream;
}

Tensor::Tensor(Value handle) : handle_(std::bit_cast<void*>(handle), api().delete_tensor.address) {}

Tensor::Tensor(DType dtype, std::span<const std::int64_t> shape, int gpu) : Tensor(Value{0}) {
  std::vector<std::int64_t> strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<std::int64_t>(shape[axis], 1);
  void* handle = nullptr;
  if (api().empty.address(std::ssize(shape), shape.data(), strides.data(),
                          api().dtypes[static_cast<int>(dtype)], gpu == kHost ? api().cpu : api().cuda, gpu,
                          &handle) != 0)
    throw std::bad_alloc();
  handle_.reset(handle);
}

int Tensor::gpu() const {
  const Code type = api().device_type.of(handle_.get());
  if (type == api().cpu) return kHost;
  if (type == api().cuda) return api().device_index.of(handle_.get());
  throw std::invalid_argument("the array lies neither on a CUDA device nor in host memory");
}

lockstep_tensor Tensor::readable(bool takes_gaps) {
  const auto code = std::ranges::find(api().dtypes, api().dtype.of(handle_.get())) - api().dtypes.begin();
  if (code == kNamedDTypeCount)
    throw std::invalid_argument("the array's dtype is not one that lockstep takes");
  const std::span shape(api().shape.of(handle_.get()), api().rank.of(handle_.get()));
  lockstep_tensor tensor{data(), static_cast<Code>(code), static_cast<Code>(shape.size()), shape.data(), 0};
  if (takes_in_place(tensor, api().strides.of(handle_.get()), takes_gaps)) return tensor;

  Tensor dense(static_cast<DType>(code), shape, gpu());
  api().copy(dense.handle_.get(), handle_.get(), 0);
  *this = std::move(dense);
  return readable(false);
}

void* Tensor::data() const {
  return api().data.of(handle_.get());
}

void Tensor::fill(double value) const {
  api().fill(handle_.get(), value);
}

Value Tensor::release() {
  return std::bit_cast<Value>(handle_.release());
}

std::string take_string(Value string) {
  std::string text = api().characters.of(std::bit_cast<void*>(string));
  api().delete_string(std::bit_cast<void*>(string));
  return text;
}

std::vector<std::int64_t> take_integers(Value list) {
  return take_list<std::int64_t>(list);
}

std::vector<Tensor> take_tensors(Value list) {
  return take_list<Tensor>(list);
}

Value list_of(std::vector<Tensor> tensors) {
  void* list = nullptr;
  api().new_list(tensors.size(), &list);
  for (Tensor& tensor : tensors) api().append(list, tensor.release());
  return std::bit_cast<Value>(list);
}

}  // namespace lockstep::python::torch
