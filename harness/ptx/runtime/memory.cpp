// Allocating, copying and setting.
#include "harness/ptx/runtime/runtime.h"

using namespace lockstep::ptx::runtime;
using Memory = lockstep::ptx::Device::Memory;
using std::size_t;

namespace {

cudaError_t allocate(void** data, size_t bytes, bool is_mapped) {
  if (data == nullptr) return result(cudaErrorInvalidValue);
  *data = bytes == 0 ? nullptr : device().allocate(bytes, is_mapped);
  return result(bytes > 0 && *data == nullptr ? cudaErrorMemoryAllocation : cudaSuccess);
}

char* plus(const void* data, size_t bytes) {
  return const_cast<char*>(static_cast<const char*>(data)) + bytes;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
cudaError_t cudaMalloc(void** data, size_t bytes) {
  return allocate(data, bytes, false);
}
cudaError_t cudaMallocAsync(void** data, size_t bytes, cudaStream_t /*stream*/) {
  return allocate(data, bytes, false);
}
cudaError_t cudaMallocManaged(void** data, size_t bytes, unsigned /*flags*/) {
  return allocate(data, bytes, true);
}
cudaError_t cudaMallocHost(void** data, size_t bytes) {
  return allocate(data, bytes, true);
}
cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned /*flags*/) {
  return allocate(data, bytes, true);
}
cudaError_t cudaMallocPitch(void** data, size_t* pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return allocate(data, *pitch * height, false);
}

cudaError_t cudaFree(void* data) {
  return result(data == nullptr || device().release(data) ? cudaSuccess : cudaErrorInvalidValue);
}
cudaError_t cudaFreeAsync(void* data, cudaStream_t /*stream*/) {
  return cudaFree(data);
}
cudaError_t cudaFreeHost(void* data) {
  return cudaFree(data);
}
cudaError_t cudaHostUnregister(void* data) {
  return cudaFree(data);
}
cudaError_t cudaHostRegister(void* data, size_t bytes, unsigned /*flags*/) {
  device().map(data, bytes);
  return result();
}
cudaError_t cudaHostGetDevicePointer(void** on_device, void* data, unsigned /*flags*/) {
  return device().memory_at(data) == Memory::Mapped ? answer(on_device, data) : result(cudaErrorInvalidValue);
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* data) {
  const Memory memory = device().memory_at(data);
  *attributes = {};
  attributes->type = memory == Memory::Host     ? cudaMemoryTypeUnregistered
                     : memory == Memory::Mapped ? cudaMemoryTypeManaged
                                                : cudaMemoryTypeDevice;
  attributes->devicePointer = memory != Memory::Host ? plus(data, 0) : nullptr;
  attributes->hostPointer = memory != Memory::Device ? plus(data, 0) : nullptr;
  return result();
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int /*ordinal*/) {
  return answer(pool, nullptr);
}
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
  return result();
}

cudaError_t cudaMemcpy(void* target, const void* source, size_t bytes, cudaMemcpyKind /*kind*/) {
  if (bytes > 0 && (target == nullptr || source == nullptr)) return result(cudaErrorInvalidValue);
  device().copy(target, source, bytes);
  return result();
}
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t /*stream*/) {
  return cudaMemcpy(target, source, bytes, kind);
}
cudaError_t cudaMemcpy2D(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                         size_t width, size_t height, cudaMemcpyKind /*kind*/) {
  if (width > target_pitch || width > source_pitch) return result(cudaErrorInvalidValue);
  for (size_t row = 0; row < height; ++row)
    device().copy(plus(target, row * target_pitch), plus(source, row * source_pitch), width);
  return result();
}
cudaError_t cudaMemcpy2DAsync(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpy2D(target, target_pitch, source, source_pitch, width, height, kind);
}

cudaError_t cudaGetSymbolAddress(void** data, const void* symbol) {
  void* address = address_of_symbol(symbol);
  return address != nullptr ? answer(data, address) : result(cudaErrorInvalidSymbol);
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* source, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  void* address = address_of_symbol(symbol);
  return address != nullptr ? cudaMemcpy(plus(address, offset), source, bytes, kind)
                            : result(cudaErrorInvalidSymbol);
}
cudaError_t cudaMemcpyFromSymbol(void* target, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  void* address = address_of_symbol(symbol);
  return address != nullptr ? cudaMemcpy(target, plus(address, offset), bytes, kind)
                            : result(cudaErrorInvalidSymbol);
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* source, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpyToSymbol(symbol, source, bytes, offset, kind);
}
cudaError_t cudaMemcpyFromSymbolAsync(void* target, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t /*stream*/) {
  return cudaMemcpyFromSymbol(target, symbol, bytes, offset, kind);
}

cudaError_t cudaMemset(void* target, int value, size_t bytes) {
  device().fill(target, value, bytes);
  return result();
}
cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t /*stream*/) {
  return cudaMemset(target, value, bytes);
}
cudaError_t cudaMemset2D(void* target, size_t pitch, int value, size_t width, size_t height) {
  for (size_t row = 0; row < height; ++row) device().fill(plus(target, row * pitch), value, width);
  return result();
}
cudaError_t cudaMemset2DAsync(void* target, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t /*stream*/) {
  return cudaMemset2D(target, pitch, value, width, height);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
