// What an implementation that selects winners promises of them. The defaults are the contract.
#pragma once

#include <lockstep/names.h>

#include <array>

namespace lockstep::harness {

enum class Returns { Both, Values, Indices };
enum class IndexOrigin { Row, Data };
enum class ResultOrder { Rank, Index, Any };
enum class Ties { Lower, Higher, Any };
enum class FloatOrder { Contract, Bits };
enum class SpareSlots { Contract, Index, Any };

struct SelectionPromise {
  Returns returns = Returns::Both;
  IndexOrigin index_origin = IndexOrigin::Row;
  ResultOrder order = ResultOrder::Rank;
  Ties ties = Ties::Lower;
  FloatOrder nan_order = FloatOrder::Contract;
  FloatOrder zero_order = FloatOrder::Contract;
  SpareSlots spare_slots = SpareSlots::Contract;
  bool exact_bits = true;

  bool operator==(const SelectionPromise&) const = default;
};

}  // namespace lockstep::harness

template <>
struct lockstep::Names<lockstep::harness::Returns> {
  static constexpr std::array kAll{"both", "values", "indices"};
};
template <>
struct lockstep::Names<lockstep::harness::IndexOrigin> {
  static constexpr std::array kAll{"row", "data"};
};
template <>
struct lockstep::Names<lockstep::harness::ResultOrder> {
  static constexpr std::array kAll{"rank", "index", "any"};
};
template <>
struct lockstep::Names<lockstep::harness::Ties> {
  static constexpr std::array kAll{"lower", "higher", "any"};
};
template <>
struct lockstep::Names<lockstep::harness::FloatOrder> {
  static constexpr std::array kAll{"contract", "bits"};
};
template <>
struct lockstep::Names<lockstep::harness::SpareSlots> {
  static constexpr std::array kAll{"contract", "index", "any"};
};
