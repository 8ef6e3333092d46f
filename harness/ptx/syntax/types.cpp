#include "harness/ptx/syntax/types.h"

#include <utility>

namespace lockstep::ptx {

std::optional<Type> type_named(std::string_view name) {
  static constexpr std::pair<std::string_view, Type> kTypes[] = {{"b32", kB32},
                                                                 {"b64", kB64},
                                                                 {"b16", {Type::Bits, 16}},
                                                                 {"b8", {Type::Bits, 8}},
                                                                 {"b128", {Type::Bits, 128}},
                                                                 {"u32", {Type::Unsigned, 32}},
                                                                 {"u64", {Type::Unsigned, 64}},
                                                                 {"u16", {Type::Unsigned, 16}},
                                                                 {"u8", {Type::Unsigned, 8}},
                                                                 {"s32", {Type::Signed, 32}},
                                                                 {"s64", {Type::Signed, 64}},
                                                                 {"s16", {Type::Signed, 16}},
                                                                 {"s8", {Type::Signed, 8}},
                                                                 {"u16x2", {Type::Unsigned, 16, 2}},
                                                                 {"s16x2", {Type::Signed, 16, 2}},
                                                                 {"pred", {Type::Predicate, 1}},
                                                                 {"f32", kF32},
                                                                 {"f64", kF64},
                                                                 {"f16", kF16},
                                                                 {"f16x2", {Type::Float, 16, 2}},
                                                                 {"bf16", {Type::BFloat, 16}},
                                                                 {"bf16x2", {Type::BFloat, 16, 2}},
                                                                 {"tf32", {Type::TensorFloat, 32}},
                                                                 {"e4m3", {Type::E4M3, 8}},
                                                                 {"e4m3x2", {Type::E4M3, 8, 2}},
                                                                 {"e5m2", {Type::E5M2, 8}},
                                                                 {"e5m2x2", {Type::E5M2, 8, 2}}};
  for (const auto& [known, type] : kTypes) {
    if (known == name) return type;
  }
  return std::nullopt;
}

std::optional<Space> space_named(std::string_view name) {
  if (name == "reg") return Space::Register;
  if (name == "global") return Space::Global;
  if (name == "const") return Space::Constant;
  if (name == "local") return Space::Local;
  if (name == "shared" || name == "shared::cta" || name == "shared::cluster") return Space::Shared;
  if (name == "param" || name == "param::entry" || name == "param::func") return Space::Parameter;
  return std::nullopt;
}

}  // namespace lockstep::ptx
