// A stand-in for the CUDA runtime, which links into a plugin and hands its work to the interpreter. It is
// compiled with the headers of the user's toolkit, so the command carries it as source.
//
// There is one device. Work is done before each call returns, so streams and events have nothing to order.
#pragma once

#include <cuda_runtime_api.h>
#include <lockstep/ptx_device.h>

namespace lockstep::ptx::runtime {

Device& device();

/// Keeps an error for cudaGetLastError, and returns it. After a finding, every call fails.
cudaError_t result(cudaError_t error = cudaSuccess);

template <class T, class Value>
cudaError_t answer(T* place, Value value) {
  if (place == nullptr) return result(cudaErrorInvalidValue);
  *place = static_cast<T>(value);
  return result();
}

cudaError_t lacks(const char* what);

/// Of a __device__ or __constant__ variable. Null for any other address.
void* address_of_symbol(const void* symbol);

}  // namespace lockstep::ptx::runtime
