#include "harness/ptx/memory/history.h"

namespace lockstep::ptx {
namespace {

bool is_strong(Record record) {
  return touch_of(record) == Touch::StrongRead || touch_of(record) == Touch::StrongWrite;
}

bool conflict(Record a, Record b) {
  return (touch_of(a) >= Touch::StrongWrite || touch_of(b) >= Touch::StrongWrite) &&
         !(is_strong(a) && is_strong(b));
}

}  // namespace

History::Page::Cells History::Page::make_cells() const {
  return std::make_unique<Record[]>(std::size_t{1} << (kPageShift - shift));
}

void History::Page::split(unsigned narrower) {
  const unsigned by = shift - narrower;
  shift = narrower;
  for (Cells* cells : {&written, &first_use, &last_use}) {
    if (!*cells) continue;
    Cells finer = make_cells();
    for (unsigned cell = 0; cell < 1U << (kPageShift - shift); ++cell) finer[cell] = (*cells)[cell >> by];
    *cells = std::move(finer);
  }
}

Record History::Page::rival_use(unsigned cell, Record now, const Order& order, const WarpClock& warp) const {
  const Record first = get(first_use, cell);
  const Record last = get(last_use, cell);
  if (conflict(last, now) && !order.precedes(last, now, warp)) return last;
  // Atomics on one address have an order, so whoever made the last one comes after them all.
  if (is_strong(last) && is_strong(first)) return 0;
  return conflict(first, now) && !order.precedes(first, now, warp) ? first : 0;
}

}  // namespace lockstep::ptx
