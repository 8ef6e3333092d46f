// Which part of a row each block takes, and whether it first narrows that down to its best groups.
#pragma once

#include "kernels/common/divisor.h"
#include "kernels/topk/cluster/crew.h"

namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered {

/// What a kernel has code for, each with those before it. Without clusters it is a few tenths of a
/// microsecond quicker, and its registers let two blocks share a multiprocessor.
enum class Reach { Scores, Groups, Clusters };

template <class Bits>
struct Share {
  bool is_idle;
  Crew crew;
  Stretch<Bits> own;
  /// Whether at most a 32nd of the scores will be kept. It shapes the bins, so all members agree on it.
  bool wants_few;
  bool chooses_groups;
  /// For a small k, each member keeps its own k best groups, which spares the cluster a meeting.
  bool chooses_alone;
  unsigned group_bits;
  unsigned first_group;
};

struct Sharing {
  static constexpr unsigned kMaxGroupBits = 5;

  Divisor<std::uint32_t> members;
  unsigned max_lone_length;
  unsigned max_surplus;
  unsigned max_groups;
  unsigned longest_taken;

  template <Reach Most, class Bits>
  [[nodiscard]] SIMT_DEVICE Share<Bits> share_of(const Row<Bits>& row, unsigned member) const {
    const bool is_shared = Most == Reach::Clusters && row.length > max_lone_length;
    const Crew crew = is_shared ? Crew{members.value(), member, members.divide(simt::warp_index()).remainder}
                                : Crew::alone();
    // Shares are whole groups of any size.
    const unsigned vectors =
        crew.members == 1 ? row.vectors : (members.divide(max_of(row.vectors, 1) - 1).quotient | 31) + 1;
    const unsigned first = min_of(crew.member * vectors, row.vectors);
    const Stretch<Bits> own{
        row.data + row.column_of(first), min_of(vectors, row.vectors - first), row.column_of(first), {}};

    const bool chooses_alone = row.k <= kThreads || crew.members == 1;
    const unsigned surplus = max_surplus / row.kPerVector;
    unsigned wanted = row.k;
    unsigned group_bits = 0;
    bool chooses_groups = Most != Reach::Scores && vectors > surplus;
    if (chooses_groups) {
      const unsigned pooled = chooses_alone ? own.vectors : row.vectors;
      const unsigned kept = chooses_alone ? row.k : members.divide(row.k).quotient;
      chooses_groups = vectors > kept + surplus && vectors >> kMaxGroupBits < max_groups;
      if (chooses_groups && chooses_alone) wanted *= crew.members;
      chooses_groups = chooses_groups && pooled > row.k;
      if (chooses_groups) group_bits = group_bits_for(row, vectors, kept, pooled);
    }
    return {.is_idle = row.k == 0 || row.length > longest_taken || (!is_shared && member != 0),
            .crew = crew,
            .own = own,
            .wants_few = wanted <= row.length / 32,
            .chooses_groups = chooses_groups,
            .chooses_alone = chooses_alone,
            .group_bits = group_bits,
            .first_group = first >> group_bits};
  }

  /// Larger groups are fewer to choose from, but leave more scores in those that are `kept`. The groups of
  /// `pooled` vectors always outnumber k.
  template <class Bits>
  [[nodiscard]] SIMT_DEVICE unsigned group_bits_for(const Row<Bits>& row, unsigned vectors, unsigned kept,
                                                    unsigned pooled) const {
    const auto pays = [&](unsigned bits) {
      return bits <= 2 && row.k << bits < pooled &&
             kept << bits <= max_of(kThreads, (vectors >> bits) / row.kPerVector);
    };
    unsigned bits = 0;
    while (vectors >> bits >= max_groups || pays(bits + 1)) ++bits;
    return bits;
  }
};

/// The single scores that a thread reads beside its vectors.
template <class Bits>
class Singles {
 public:
  Singles() = default;

  /// Every member samples the same runs of 8 from all over the row, and so makes the same bins. The last warp
  /// of the last member takes the elements before the row's first vector and after its last.
  SIMT_DEVICE Singles(const Row<Bits>& row, const Crew& crew)
      : edge_column_(row.column_of_edge(simt::lane_index())),
        has_edge_(crew.member + 1 == crew.members && simt::warp_index() + 1 == kWarps &&
                  simt::lane_index() < row.edges()) {
    const unsigned sampled = simt::thread_index() / 8 * (row.length / 63) + simt::thread_index() % 8;
    sample_at_ = simt::kept(row.data + min_of(sampled, max_of(row.length, 1) - 1));
    edge_at_ = simt::kept(row.data + (has_edge_ ? edge_column_ : 0));
  }

  /// Without a branch, so that the sample's use need not wait for later loads.
  SIMT_DEVICE void load_if(bool is_wanted) {
    sample_ = is_wanted ? *sample_at_ : 0;
    if (is_wanted && has_edge_) edge_ = *edge_at_;
  }

  [[nodiscard]] SIMT_DEVICE std::uint32_t sample() const { return sample_ << kKeyShift<Bits>; }
  [[nodiscard]] SIMT_DEVICE Batch<Score, 1> edge() const {
    return {{{edge_ << kKeyShift<Bits>, edge_column_}}, {has_edge_}};
  }

 private:
  const Bits* sample_at_;
  const Bits* edge_at_;
  unsigned edge_column_;
  bool has_edge_;
  std::uint32_t sample_ = 0;
  std::uint32_t edge_ = 0;
};

}  // namespace lockstep::inline LOCKSTEP_TARGET::selection::clustered
