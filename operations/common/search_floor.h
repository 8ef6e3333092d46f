// How much of a sorted table its queries must read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace lockstep::harness {

/// A query needs at least the entries on each side of its answer, and memory is read in sectors of 32 bytes.
inline std::int64_t unread_table_bytes(std::size_t table_bytes, std::int64_t queries) {
  return std::max<std::int64_t>(static_cast<std::int64_t>(table_bytes) - 32 * queries, 0);
}

}  // namespace lockstep::harness
