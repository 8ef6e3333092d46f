// Puts the kernel library behind the plugin interface. Each adapter.cpp is built once for the GPU
// and once for the emulator.
#pragma once

#include <lockstep/lockstep.h>

#include <lockstep/plugin.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "operations/list.h"
#include "operations/own_kernels.h"

namespace lockstep::inline LOCKSTEP_TARGET::adapters {

struct Adapter {
  plugin::Operation operation;
  OwnFeatures features;
};

#define LOCKSTEP_DECLARE_ADAPTER(name) Adapter name##_adapter();
LOCKSTEP_FOR_EACH_OPERATION(LOCKSTEP_DECLARE_ADAPTER)
#undef LOCKSTEP_DECLARE_ADAPTER

using Formulas = std::map<std::string, std::string>;

/// The thresholds of a policy that a case's setup may override, by name.
template <class Policy>
using Knobs = std::vector<std::pair<std::string_view, std::int64_t Policy::*>>;

template <class Policy>
Knobs<Policy> with_selection_knobs(Knobs<Policy> knobs) {
  knobs.insert(knobs.end(), {{"max_sample", &Policy::max_sample},
                             {"margin_percent", &Policy::margin_percent},
                             {"max_block_sort", &Policy::max_block_sort},
                             {"spare_warps", &Policy::spare_warps},
                             {"max_lone_length", &Policy::max_lone_length},
                             {"min_member_length", &Policy::min_member_length},
                             {"max_surplus", &Policy::max_surplus},
                             {"max_narrow_cols", &Policy::max_narrow_cols}});
  return knobs;
}

inline Knobs<SearchPolicy> search_knobs() {
  return {{"max_stretch", &SearchPolicy::max_stretch},
          {"min_regrouped_bytes", &SearchPolicy::min_regrouped_bytes},
          {"grain_bytes", &SearchPolicy::grain_bytes}};
}

inline Formulas search_formulas() {
  return {{"entries", "tables * table_size"},
          {"table_key_bytes", "table_size * (element_bytes > 4 ? element_bytes : 4)"},
          {"queries", "tables * queries_per_table"},
          {"queries_per_1024_entries", "queries_per_table * 1024 / (table_size > 0 ? table_size : 1)"}};
}

inline Formulas parts_formulas() {
  return {{"pieces", "rows * parts"}, {"units", "bytes / unit_bytes"}};
}

inline bool starts_with(std::span<const std::int64_t> shape, std::span<const std::int64_t> leading) {
  return std::ranges::mismatch(leading, shape).in1 == leading.end();
}

void throw_on_failure(const Status& status);

template <class Policy>
Policy tuned(Policy policy, Knobs<Policy> knobs, std::span<const lockstep_attribute> tuning) {
  knobs.emplace_back("multiprocessors", &Policy::multiprocessors);
  for (const lockstep_attribute& setting : tuning) {
    const auto knob = std::ranges::find(knobs, setting.name, &Knobs<Policy>::value_type::first);
    if (knob == knobs.end()) {
      throw plugin::Refusal(LOCKSTEP_BAD_TUNING, "the policy has no threshold " + std::string(setting.name));
    }
    policy.*knob->second = setting.values[0];
  }
  return policy;
}

template <class Algorithm, class Feature>
Feature feature_type(const Policy<Algorithm, Feature>& policy);

/// `translate(call, invoke)` builds the problem and the buffers, and passes both to `invoke`.
/// `formulas` are those of harness::Features.
template <class Problem, class Buffers, class Algorithm, class Policy, class Translate>
Adapter adapt(const char* op, Plan<Algorithm> (*plan)(const Problem&, Algorithm, const Policy&),
              Status (*run)(const Problem&, const Buffers&, Workspace, Stream, Algorithm, const Policy&),
              const Policy& defaults, const std::type_identity_t<Knobs<Policy>>& knobs, Translate translate,
              Formulas formulas = {}) {
  const auto function = [=](const plugin::Call& call) {
    const Algorithm algorithm = from_name<Algorithm>(call.algorithm()).value_or(Algorithm::Auto);
    std::optional<Policy> overridden;
    if (!call.tuning().empty()) overridden = tuned(defaults, knobs, call.tuning());
    const Policy& policy = overridden ? *overridden : defaults;

    translate(call, [&](const Problem& problem, const Buffers& buffers) {
      if (!call.planning()) {
        throw_on_failure(run(problem, buffers, call.workspace(), call.stream(), algorithm, policy));
        return;
      }
      const Plan<Algorithm> planned = plan(problem, algorithm, policy);
      if (planned.status.code == StatusCode::InvalidArgument &&
          plan(problem, algorithm, defaults).status.code != StatusCode::InvalidArgument) {
        throw plugin::Refusal(LOCKSTEP_BAD_TUNING, planned.status.message);
      }
      throw_on_failure(planned.status);
      call.set_workspace_bytes(planned.workspace_bytes);
      call.set_shared_bytes(planned.shared_bytes);
      call.set_chosen(name_of(planned.algorithm));
    });
  };
  using Feature = decltype(feature_type(defaults));
  const auto features = [=](const lockstep_call& call) -> std::optional<std::vector<std::int64_t>> {
    std::vector<std::int64_t> values;
    lockstep_reply unused{};
    try {
      translate(plugin::Call(call, unused, true), [&](const Problem& problem, const Buffers& /*buffers*/) {
        throw_on_failure(plan(problem, Algorithm::Auto, defaults).status);
        for (std::size_t i = 0; i < Names<Feature>::kAll.size(); ++i)
          values.push_back(feature_of(problem, static_cast<Feature>(i)));
      });
    } catch (const plugin::Refusal&) {
      return std::nullopt;
    }
    return values;
  };
  return {{op,
           function,
           {Names<Algorithm>::kAll.begin(), Names<Algorithm>::kAll.end()},
           R"({"workspace_alignment":1,"thread_safe":true})"},
          {{Names<Feature>::kAll.begin(), Names<Feature>::kAll.end()}, std::move(formulas), features}};
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::adapters
