// The accesses that a launch has made to one piece of memory, as far as later ones can race with them.
#pragma once

#include <memory>
#include <vector>

#include "harness/ptx/memory/order.h"

namespace lockstep::ptx {

/// For each cell it keeps the last plain write, and the first and the last other access since. A page's cells
/// are as wide as its narrowest access.
class History {
 public:
  void reset(std::size_t bytes) {
    pages_.clear();
    pages_.resize((bytes >> kPageShift) + 1);
  }

  /// Notes an access, which lies within 16 aligned bytes. Returns an earlier one that it races with, or 0.
  [[gnu::always_inline]] Record note(std::size_t offset, unsigned bytes, Record now, const Order& order,
                                     const WarpClock& warp) {
    Page& page = pages_[offset >> kPageShift];
    const unsigned at = offset & low_bits(kPageShift);
    if (((at | bytes) & low_bits(page.shift)) != 0)
      page.split(static_cast<unsigned>(std::countr_zero(at | bytes)));
    for (unsigned cell = at >> page.shift; cell < (at + bytes) >> page.shift; ++cell) {
      const Record rival = touch_of(now) >= Touch::Write ? page.write(cell, now, order, warp)
                                                         : page.use(cell, now, order, warp);
      if (rival != 0) return rival;
    }
    return 0;
  }

 private:
  static constexpr unsigned kPageShift = 10;

  struct Page {
    using Cells = std::unique_ptr<Record[]>;
    Cells written;
    Cells first_use;
    Cells last_use;
    unsigned shift = 4;

    void split(unsigned narrower);
    [[nodiscard]] Cells make_cells() const;
    static Record get(const Cells& cells, unsigned cell) { return cells ? cells[cell] : 0; }
    void set(Cells& cells, unsigned cell, Record record) const {
      if (!cells) cells = make_cells();
      cells[cell] = record;
    }
    /// The use of this cell that `now` races with, or 0.
    [[nodiscard]] Record rival_use(unsigned cell, Record now, const Order& order,
                                   const WarpClock& warp) const;

    [[gnu::always_inline]] Record use(unsigned cell, Record now, const Order& order, const WarpClock& warp) {
      const Record write = get(written, cell);
      if (touch_of(write) == Touch::Write && !order.precedes(write, now, warp)) return write;
      const Record first = get(first_use, cell);
      const Record last = get(last_use, cell);
      // Plain reads race with atomic writes, and nothing else among uses does.
      if (((first | last | now) & static_cast<Record>(Touch::StrongWrite)) != 0) {
        if (const Record rival = rival_use(cell, now, order, warp)) return rival;
      }
      set(order.plainly_precedes(first, now, warp) ? first_use : last_use, cell, now);
      return 0;
    }

    [[gnu::always_inline]] Record write(unsigned cell, Record now, const Order& order,
                                        const WarpClock& warp) {
      // Whichever way a rewrite falls, readers see the same. So threads may each store a value and read it
      // back.
      if (touch_of(now) == Touch::Write) {
        if (const Record before = get(written, cell); !order.precedes(before, now, warp)) return before;
        if (first_use) {
          if (const Record rival = rival_use(cell, now, order, warp)) return rival;
          first_use[cell] = 0;
          if (last_use) last_use[cell] = 0;
        }
      }
      set(written, cell, now);
      return 0;
    }
  };

  std::vector<Page> pages_;
};

}  // namespace lockstep::ptx
