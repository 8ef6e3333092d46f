// How calls report failure. Nothing in the kernel library throws.
#pragma once

#include <cstdint>

namespace lockstep {

enum class StatusCode : std::int32_t {
  Ok = 0,
  InvalidArgument = 1,  ///< The contract rejects these arguments.
  Unsupported = 2,      ///< The arguments are valid, but lie past the limits of the forced algorithm.
  LaunchFailed = 3,     ///< CUDA, or the emulator, refused or failed a launch.
};

struct [[nodiscard]] Status {
  StatusCode code = StatusCode::Ok;
  const char* message = "";  ///< Names the cause. Never null, and never to be freed.

  [[nodiscard]] constexpr bool ok() const { return code == StatusCode::Ok; }
};

/// A word in device memory through which kernels report bad device data. A call writes it only on an
/// error, so zero it once and read it after any number of calls. Outputs are unspecified after an error.
enum class DeviceStatus : std::int32_t {
  Ok = 0,
  BadOffsets = 1,
  BadBoundaries = 2,
  BadIndex = 3,
  BadPartitionId = 4,
  SegmentTooLong = 5,
};

constexpr const char* message_of(DeviceStatus status) {
  switch (status) {
    case DeviceStatus::Ok:
      return "";
    case DeviceStatus::BadOffsets:
      return "a segment's offsets go back or lie outside the data";
    case DeviceStatus::BadBoundaries:
      return "the boundaries descend or hold NaN";
    case DeviceStatus::BadIndex:
      return "an index is negative or not below rows";
    case DeviceStatus::BadPartitionId:
      return "a partition id is negative or not below num_partitions";
    case DeviceStatus::SegmentTooLong:
      return "index_dtype is too narrow for a segment";
  }
  return "the status word holds an unknown value";
}

}  // namespace lockstep
