#include "operations/common/loose_selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

using Complaint = std::optional<std::string>;

struct Pick {
  std::uint64_t merit;  ///< Higher wins, whichever the direction.
  std::int64_t index;
};

class RowJudge {
 public:
  RowJudge(const LooseSelection& selection, std::int64_t row, std::int64_t begin, std::int64_t end,
           std::int64_t k)
      : selection_(&selection),
        promise_(selection.promise),
        dtype_(selection.data->dtype),
        row_(row),
        begin_(begin),
        length_(end - begin),
        slots_(selection.values->cols()),
        winners_(std::min(k, length_)) {}

  Complaint judge() {
    if (Complaint complaint = read_picks()) return complaint;
    if (Complaint complaint = check_order()) return complaint;
    if (Complaint complaint = check_membership()) return complaint;
    return check_spare_slots();
  }

 private:
  [[nodiscard]] bool has_indices() const { return promise_.returns != Returns::Values; }
  [[nodiscard]] bool has_values() const { return promise_.returns != Returns::Indices; }
  [[nodiscard]] std::uint64_t value_at(std::int64_t slot) const {
    return selection_->values->bits(row_ * slots_ + slot);
  }
  [[nodiscard]] std::int64_t index_at(std::int64_t slot) const {
    return selection_->indices->integer(row_ * slots_ + slot);
  }
  [[nodiscard]] std::uint64_t element(std::int64_t index) const {
    return selection_->data->bits(begin_ + index);
  }

  [[nodiscard]] std::string at(std::int64_t slot, const std::string& problem) const {
    return fmt::format("at [{},{}] {}", row_, slot, problem);
  }

  [[nodiscard]] std::uint64_t merit_of(std::uint64_t bits) const {
    std::uint64_t rank = ordinal_of(dtype_, bits);
    if (is_float(dtype_)) {
      const double value = to_double(dtype_, bits);
      if (std::isnan(value) && promise_.nan_order == FloatOrder::Contract) bits = highest_bits(dtype_);
      if (value == 0 && promise_.zero_order == FloatOrder::Contract) bits = 0;
      rank = (bits & sign_bit(dtype_)) != 0 ? ~bits & element_mask(dtype_) : bits | sign_bit(dtype_);
    }
    return selection_->largest ? rank : ~rank;
  }

  [[nodiscard]] bool wins(const Pick& a, const Pick& b) const {
    if (a.merit != b.merit) return a.merit > b.merit;
    return promise_.ties == Ties::Higher ? a.index > b.index : a.index < b.index;
  }

  [[nodiscard]] bool ties_are_fixed() const { return promise_.ties != Ties::Any && has_indices(); }

  [[nodiscard]] bool same_number(std::uint64_t a, std::uint64_t b) const {
    if (a == b || promise_.exact_bits || !is_float(dtype_)) return a == b;
    const double x = to_double(dtype_, a);
    const double y = to_double(dtype_, b);
    return x == y || (std::isnan(x) && std::isnan(y));
  }

  Complaint read_picks() {
    std::vector<bool> taken(static_cast<std::size_t>(has_indices() ? length_ : 0));
    const std::int64_t origin = promise_.index_origin == IndexOrigin::Data ? begin_ : 0;
    for (std::int64_t slot = 0; slot < winners_; ++slot) {
      if (!has_indices()) {
        picks_.push_back({merit_of(value_at(slot)), 0});
        continue;
      }
      const std::int64_t given = index_at(slot);
      if (given < origin || given >= origin + length_)
        return at(slot, fmt::format("the index {} is out of range", given));
      const std::int64_t index = given - origin;
      if (taken[index]) return at(slot, fmt::format("the index {} appears twice", given));
      taken[index] = true;
      if (has_values() && !same_number(value_at(slot), element(index))) {
        return at(slot, fmt::format("got the value {}, but the index {} holds {}",
                                    scalar_text(dtype_, value_at(slot)), given,
                                    scalar_text(dtype_, element(index))));
      }
      picks_.push_back({merit_of(element(index)), index});
    }
    return std::nullopt;
  }

  [[nodiscard]] Complaint check_order() const {
    const bool by_rank = promise_.order == ResultOrder::Rank && selection_->sorted;
    const bool by_index = promise_.order == ResultOrder::Index && has_indices();
    for (std::int64_t slot = 1; slot < winners_; ++slot) {
      const Pick& before = picks_[slot - 1];
      const Pick& pick = picks_[slot];
      if (by_index && pick.index < before.index) return at(slot, "the indices do not ascend");
      if (by_rank && (ties_are_fixed() ? wins(pick, before) : pick.merit > before.merit))
        return at(slot, "the result outranks the one before it");
    }
    return std::nullopt;
  }

  Complaint check_membership() {
    const auto order = [this](const Pick& a, const Pick& b) { return wins(a, b); };
    std::vector<Pick> best(static_cast<std::size_t>(length_));
    for (std::int64_t index = 0; index < length_; ++index) best[index] = {merit_of(element(index)), index};
    std::partial_sort(best.begin(), best.begin() + winners_, best.end(), order);
    std::ranges::sort(picks_, order);
    for (std::int64_t rank = 0; rank < winners_; ++rank) {
      if (picks_[rank].merit == best[rank].merit &&
          (!ties_are_fixed() || picks_[rank].index == best[rank].index))
        continue;
      const std::string got =
          has_indices() ? fmt::format("{} at index {}", scalar_text(dtype_, element(picks_[rank].index)),
                                      picks_[rank].index)
                        : "another value";
      return fmt::format("in row {}, for rank {} got {}, expected {} at index {}", row_, rank, got,
                         scalar_text(dtype_, element(best[rank].index)), best[rank].index);
    }
    return std::nullopt;
  }

  [[nodiscard]] Complaint check_spare_slots() const {
    for (std::int64_t slot = winners_; slot < slots_ && promise_.spare_slots != SpareSlots::Any; ++slot) {
      if (has_indices() && index_at(slot) != -1)
        return at(slot, fmt::format("a spare slot holds the index {}, not -1", index_at(slot)));
      if (has_values() && promise_.spare_slots == SpareSlots::Contract && value_at(slot) != 0) {
        return at(slot,
                  fmt::format("a spare slot holds the value {}, not 0", scalar_text(dtype_, value_at(slot))));
      }
    }
    return std::nullopt;
  }

  const LooseSelection* selection_;
  SelectionPromise promise_;
  DType dtype_;
  std::int64_t row_;
  std::int64_t begin_;
  std::int64_t length_;
  std::int64_t slots_;
  std::int64_t winners_;
  std::vector<Pick> picks_;
};

}  // namespace

std::optional<std::string> LooseSelection::judge_row(std::int64_t row, std::int64_t begin, std::int64_t end,
                                                     std::int64_t k) const {
  return RowJudge(*this, row, begin, end, k).judge();
}

}  // namespace lockstep::harness
