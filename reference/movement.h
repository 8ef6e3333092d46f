// The operations that only move data. They work on rows of bytes, which keeps every bit of any dtype.
#pragma once

#include <algorithm>
#include <vector>

#include "reference/order.h"

namespace lockstep::reference {

using Bytes = View<std::uint8_t, 2>;
using ConstBytes = ConstView<std::uint8_t, 2>;
using Indices = ConstView<std::int64_t, 1>;

/// Calls `visit(part, its columns of the whole)` for each part.
template <class Whole, class Part, class Visit>
void for_each_part(Whole whole, const std::vector<Part>& parts, Visit visit) {
  std::vector<std::int64_t> starts{0};
  for (const Part& part : parts) starts.push_back(starts.back() + part.dimension(1));
#pragma omp parallel for schedule(dynamic) if (whole.size() >= kParallelFrom)
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].size() > 0)
      visit(parts[i], whole.slice(Eigen::array<std::int64_t, 2>{0, starts[i]}, parts[i].dimensions()));
  }
}

inline void concat(const std::vector<ConstBytes>& parts, Bytes whole) {
  for_each_part(whole, parts, [](ConstBytes part, auto columns) { columns = part; });
}

inline void split(ConstBytes whole, const std::vector<Bytes>& parts) {
  for_each_part(whole, parts, [](Bytes part, auto columns) { part = columns; });
}

inline void dynamic_stitch(const std::vector<Indices>& indices, const std::vector<ConstBytes>& data,
                           Bytes output) {
  if (output.size() == 0) return;
  output.setZero();
  for (std::size_t input = 0; input < indices.size(); ++input) {
    for (std::int64_t i = 0; i < indices[input].size(); ++i) {
      std::copy_n(&data[input](i, 0), output.dimension(1), &output(indices[input](i), 0));
    }
  }
}

inline void dynamic_partition(ConstBytes data, Indices ids, Bytes output, View<std::int64_t, 1> offsets) {
  std::vector<std::vector<std::int64_t>> members(static_cast<std::size_t>(offsets.size() - 1));
  for (std::int64_t i = 0; i < ids.size(); ++i) members[ids(i)].push_back(i);
  std::int64_t next = 0;
  for (std::int64_t id = 0; id < std::ssize(members); ++id) {
    offsets(id) = next;
    for (const std::int64_t member : members[id]) {
      if (data.size() > 0) std::copy_n(&data(member, 0), data.dimension(1), &output(next, 0));
      ++next;
    }
  }
  offsets(offsets.size() - 1) = next;
}

}  // namespace lockstep::reference
