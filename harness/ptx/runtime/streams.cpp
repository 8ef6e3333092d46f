// Streams and events.
#include <chrono>

#include "harness/ptx/runtime/runtime.h"

using namespace lockstep::ptx::runtime;

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct CUstream_st {};
struct CUevent_st {
  std::chrono::steady_clock::time_point recorded;
};

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return answer(stream, new CUstream_st);
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  return cudaStreamCreate(stream);
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/, int /*priority*/) {
  return cudaStreamCreate(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return result();
}
cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  for (int* each : {least, greatest}) {
    if (each != nullptr) *each = 0;
  }
  return result();
}
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return result();
}
cudaError_t cudaStreamQuery(cudaStream_t /*stream*/) {
  return result();
}
cudaError_t cudaStreamWaitEvent(cudaStream_t /*stream*/, cudaEvent_t /*event*/, unsigned /*flags*/) {
  return result();
}
cudaError_t cudaStreamAttachMemAsync(cudaStream_t /*stream*/, void* /*data*/, std::size_t /*bytes*/,
                                     unsigned /*flags*/) {
  return result();
}
cudaError_t cudaStreamIsCapturing(cudaStream_t /*stream*/, cudaStreamCaptureStatus* status) {
  return answer(status, cudaStreamCaptureStatusNone);
}
cudaError_t cudaLaunchHostFunc(cudaStream_t /*stream*/, cudaHostFn_t function, void* data) {
  function(data);
  return result();
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t function, void* data,
                                  unsigned /*flags*/) {
  function(stream, result(), data);
  return result();
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return answer(event, new CUevent_st);
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return cudaEventCreate(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return result();
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  event->recorded = std::chrono::steady_clock::now();
  return result();
}
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) {
  return result();
}
cudaError_t cudaEventQuery(cudaEvent_t /*event*/) {
  return result();
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return answer(milliseconds,
                std::chrono::duration<float, std::milli>(end->recorded - start->recorded).count());
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
