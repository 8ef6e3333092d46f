#include "harness/model/tensor_json.h"

#include <array>
#include <cmath>

#include "harness/support/errors.h"
#include "harness/tensor/npy.h"
#include "harness/tensor/scalar.h"

namespace lockstep::harness {
namespace {

/// A check holds an input several times over: itself, its variation, their twins and the buffer.
constexpr int kCopiesInACheck = 6;

Shape shape_from_json(const Json& json) {
  Shape shape;
  for (const Json& extent : as_list(json, "shape")) shape.push_back(as_integer(extent, "each size in shape"));
  return shape;
}

constexpr std::array<std::pair<const char*, double Placement::*>, 5> kPlacementKeys{
    {{"scale", &Placement::scale},
     {"shift", &Placement::shift},
     {"spread", &Placement::spread},
     {"min", &Placement::min},
     {"max", &Placement::max}}};

Recipe recipe_from_json(const Json& json) {
  const Members members(json, "the recipe",
                        {"kind", "seed", "sorted", "bound", "density", "nan", "infinity", "scale", "shift",
                         "spread", "min", "max"});
  Recipe recipe;
  if (const Json* kind = members.find("kind")) recipe.kind = parse_data_kind(as_text(*kind, "kind"));
  if (const Json* seed = members.find("seed")) recipe.seed = as_unsigned(*seed, "seed");
  if (const Json* sorted = members.find("sorted")) recipe.sorted = as_flag(*sorted, "sorted");
  if (const Json* bound = members.find("bound")) recipe.bound = as_integer(*bound, "bound");
  if (const Json* density = members.find("density")) recipe.density = as_double(*density, "density");
  if (const Json* nan = members.find("nan")) recipe.nan = as_flag(*nan, "nan");
  if (const Json* infinity = members.find("infinity")) recipe.infinity = as_flag(*infinity, "infinity");
  for (const auto& [key, member] : kPlacementKeys) {
    const Json* value = members.find(key);
    if (value == nullptr) continue;
    if (!recipe.placement) recipe.placement.emplace();
    (*recipe.placement).*member = as_double(*value, key);
  }
  if (recipe.placement && recipe.placement->min > recipe.placement->max) throw BadInput("min is above max");
  if (recipe.bound < 1) throw BadInput("bound must be at least 1");
  if (recipe.density < 0 || recipe.density > 1) throw BadInput("density must be from 0 to 1");
  return recipe;
}

Json recipe_to_json(const Recipe& recipe) {
  Json json{{"kind", name_of(recipe.kind)}, {"seed", recipe.seed}};
  if (recipe.sorted) json["sorted"] = true;
  if (!recipe.nan) json["nan"] = false;
  if (!recipe.infinity) json["infinity"] = false;
  if (recipe.kind == DataKind::Range) json["bound"] = recipe.bound;
  if (recipe.kind == DataKind::Sparse) json["density"] = recipe.density;
  if (!recipe.placement) return json;
  json["scale"] = recipe.placement->scale;
  for (const auto& [key, member] : kPlacementKeys) {
    if ((*recipe.placement).*member != Placement{}.*member) json[key] = (*recipe.placement).*member;
  }
  return json;
}

Tensor literal_from_json(const TensorType& type, const Json& json) {
  const Json::array_t& values = as_list(json, "data");
  if (!values.empty() && values[0].is_array() && !is_complex(type.dtype)) {
    throw BadInput("data must be one flat list, in row-major order");
  }
  if (std::ssize(values) != type.size()) {
    throw BadInput("data has {} values, but {} needs {}", values.size(), to_string(type), type.size());
  }
  Tensor tensor(type);
  const Tensor real = tensor.as_real();
  std::int64_t index = 0;
  try {
    for (const Json& value : values) {
      if (!is_complex(type.dtype)) {
        real.set_bits(index, scalar_from_json(real.dtype, value));
      } else if (value.is_array() && value.size() == 2) {
        real.set_bits(2 * index, scalar_from_json(real.dtype, value[0]));
        real.set_bits(2 * index + 1, scalar_from_json(real.dtype, value[1]));
      } else {
        throw BadInput("a complex number is written [re, im]");
      }
      ++index;
    }
  } catch (const BadInput& error) {
    throw BadInput("data[{}]: {}", index, error.what());
  }
  return tensor;
}

Json literal_to_json(const Tensor& tensor) {
  const Tensor real = tensor.as_real();
  const auto part = [&](std::int64_t at) { return scalar_to_json(real.dtype, real.bits(at)); };
  Json values = Json::array();
  for (std::int64_t i = 0, size = tensor.size(); i < size; ++i) {
    values.push_back(is_complex(tensor.dtype) ? Json::array({part(2 * i), part(2 * i + 1)}) : part(i));
  }
  return values;
}

NpyTensor npy_from_json(const Members& members, const std::filesystem::path& folder) {
  std::optional<DType> dtype;
  if (const Json* name = members.find("dtype")) dtype = parse_dtype(as_text(*name, "dtype"));
  const std::filesystem::path path = folder / as_text(members.at("npy"), "npy");
  const TensorType type = read_npy_type(path, dtype);
  if (const Json* shape = members.find("shape"); shape != nullptr && shape_from_json(*shape) != type.shape) {
    throw BadInput("{} holds {}, which is not the stated shape", path.string(), to_string(type));
  }
  check_fits_memory(type, kCopiesInACheck);
  return {type, std::filesystem::absolute(path)};
}

}  // namespace

std::uint64_t scalar_from_json(DType dtype, const Json& json) {
  if (json.is_boolean() && dtype == DType::Bool) return json.get<bool>() ? 1 : 0;
  if (json.is_string()) return parse_scalar(dtype, json.get<std::string>());
  if (const auto text = number_text(json)) return parse_scalar(dtype, *text);
  throw BadInput("{} is not a value of {}", describe(json), name_of(dtype));
}

Json scalar_to_json(DType dtype, std::uint64_t bits) {
  if (dtype == DType::Bool) return bits != 0;
  const std::string text = scalar_text(dtype, bits);
  if (is_signed_integer(dtype)) return std::stoll(text);
  if (!is_real_float(dtype)) return bits;
  // Going through the text keeps a float32's short digits.
  return std::isfinite(to_double(dtype, bits)) ? Json(std::strtod(text.c_str(), nullptr)) : Json(text);
}

TensorSource tensor_from_json(const Json& json, const std::filesystem::path& folder) {
  const Members members(json, "the tensor", {"dtype", "shape", "data", "recipe", "npy"});
  const auto has = [&](const char* key) { return members.find(key) != nullptr ? 1 : 0; };
  if (has("data") + has("recipe") + has("npy") != 1)
    throw BadInput("a tensor needs exactly one of data, recipe and npy");
  if (has("npy") == 1) return npy_from_json(members, folder);

  const TensorType type{parse_dtype(as_text(members.at("dtype"), "dtype")),
                        shape_from_json(members.at("shape"))};
  check_fits_memory(type, kCopiesInACheck);
  if (const Json* recipe = members.find("recipe")) return CookedTensor{type, recipe_from_json(*recipe)};
  return literal_from_json(type, members.at("data"));
}

Json to_json(const TensorSource& source) {
  Json json{{"dtype", name_of(type_of(source).dtype)}, {"shape", type_of(source).shape}};
  if (const auto* cooked = std::get_if<CookedTensor>(&source)) {
    json["recipe"] = recipe_to_json(cooked->recipe);
  } else if (const auto* file = std::get_if<NpyTensor>(&source)) {
    json["npy"] = file->path.string();
  } else {
    json["data"] = literal_to_json(std::get<Tensor>(source));
  }
  return json;
}

}  // namespace lockstep::harness
