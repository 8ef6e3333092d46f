#include "properties/fuzz/probe.h"

#include <algorithm>
#include <numeric>

#include "harness/model/attribute_json.h"
#include "harness/model/registry.h"
#include "harness/support/errors.h"
#include "properties/cases.h"

namespace lockstep::properties {
namespace {

using namespace harness;

constexpr std::int64_t kRefusalsToGiveUp = 12;

struct Trial {
  std::int64_t passed = 0;
  std::int64_t passed_bad_inputs = 0;
  std::int64_t refused = 0;  ///< As unsupported.
  std::optional<Finding> finding;

  [[nodiscard]] bool works() const { return !finding && passed > 0; }
  /// No case could be made for it, so it says nothing.
  [[nodiscard]] bool is_void() const { return !finding && passed + refused == 0; }
};

Json with(Json declaration, const Json& changes) {
  declaration.merge_patch(changes);
  return declaration;
}

/// Every combination of one value for each key.
std::vector<Json> combinations(const Json& values_by_key) {
  std::vector<Json> all{Json::object()};
  for (const auto& [key, values] : as_object(values_by_key, "")) {
    std::vector<Json> longer;
    for (const Json& start : all) {
      for (const Json& value : values) longer.emplace_back(start)[key] = value;
    }
    all = longer;
  }
  return all;
}

class Prober {
 public:
  Prober(Worker& worker, const std::string& op, std::string algorithm)
      : worker_(&worker), operation_(&find_operation(op)), algorithm_(std::move(algorithm)) {
    for (const AttributeSpec& spec : operation_->attributes()) {
      if (spec.kind == AttributeKind::Flag) options_[spec.name] = {true, false};
      if (spec.kind == AttributeKind::DType) options_[spec.name] = Json::array({"int32", "int64"});
      if (spec.kind == AttributeKind::Choice) options_[spec.name] = spec.choices;
      if (spec.kind == AttributeKind::Integer && !spec.derived && spec.name != "axis")
        counts_.push_back(spec.name);
    }
    for (int code = 0; code < kDTypeCount; ++code) dtypes_.push_back(name_of(static_cast<DType>(code)));
    std::ranges::stable_partition(dtypes_.get_ref<Json::array_t&>(),
                                  [](const Json& name) { return name == "float32"; });
  }

  ProbeResult run() {
    if (!find_foothold()) return {};
    widen_choices("dtypes", dtypes_);
    for (const auto& [name, values] : as_object(options_, "")) widen_choices(name, values);
    for (const std::string& name : operation_->traits().sizes) widen_limit(name);
    for (const std::string& name : counts_) widen_limit(name);
    tighten_promise();
    return {to_line(declared_), attempt(declared_, 500, 40'000).finding};
  }

 private:
  Trial attempt(const Json& declaration, std::uint64_t cases, std::int64_t max_elements = 100) {
    const std::string text = to_line(declaration);
    const CaseSpace space{operation_->name(), max_elements, parse_declaration(*operation_, text)};
    Trial trial;
    for (std::uint64_t index = 0;
         index < cases && !trial.finding && (trial.passed > 0 || trial.refused < kRefusalsToGiveUp);
         ++index) {
      Case test_case = generate_case(space, 0, index);
      test_case.setup.algorithm = algorithm_;
      test_case.setup.streams = true;
      if (space.declaration.exclusion(*operation_, operation_->load(test_case), test_case.setup)) continue;
      const Verdict verdict = worker_->check(test_case, text);
      trial.finding = verdict.finding;
      ++(verdict.passed() ? trial.passed : trial.refused);
      if (verdict.passed() && test_case.rejected) ++trial.passed_bad_inputs;
    }
    return trial;
  }

  [[nodiscard]] Json loosest() const {
    Json loose{
        {"nan", false},         {"infinity", false},    {"alignment", 256},    {"zeroed_workspace", true},
        {"uses_stream", false}, {"synchronizes", true}, {"concurrent", false}, {"rejects_bad_input", false}};
    const Traits& traits = operation_->traits();
    if (traits.row_stride) loose["row_stride"] = false;
    if (traits.selects) loose.update({{"order", "any"}, {"ties", "any"}, {"exact_bits", false}});
    if (traits.segments) loose["spare_slots"] = "any";
    return loose;
  }

  /// One dtype and one value of each attribute that work, and the form that results take.
  bool find_foothold() {
    const Traits& traits = operation_->traits();
    Json points{{"dtypes", dtypes_}};
    for (const std::string& name : counts_)
      points[name] = {8, 4, 2, 1, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096};
    points.update(options_);
    if (traits.segments) points["segments"] = Json::array({"packed", "padded"});
    Json forms{{traits.sizes.front(), {nullptr, 1}}};
    if (traits.selects)
      forms.update({{"returns", {nullptr, "indices", "values"}}, {"index_origin", {nullptr, "data"}}});
    if (traits.index_output) forms["index_type"] = {nullptr, "int16"};

    for (const Json& point : combinations(points)) {
      bool was_accepted = false;
      for (int tried = 0; const Json& form : combinations(forms)) {
        declared_ = with(with(point, form), loosest());
        const Trial trial = attempt(declared_, 30);
        if (trial.works()) return true;
        // Of the form, only the index type can be a reason to refuse, and the first two forms try both.
        was_accepted = was_accepted || trial.finding;
        if (++tried >= 2 && !was_accepted) break;
      }
    }
    return false;
  }

  void widen_choices(const std::string& key, const Json& values) {
    Json working = Json::array();
    bool all_work = true;
    for (const Json& value : values) {
      const Trial trial = attempt(with(declared_, {{key, value}}), 30);
      if (trial.works()) working.push_back(value);
      all_work = all_work && (trial.works() || trial.is_void());
    }
    declared_[key] = working.size() == 1 ? working[0] : working;
    if (all_work) declared_.erase(key);
  }

  /// Tries small values, and powers of two with their successors.
  void widen_limit(const std::string& key) {
    const std::int64_t highest = key == operation_->traits().sizes.front() || key == "parts" ? 1024 : 8192;
    IntegerList candidates{0, 1, 2, 3, 4, 5, 6, 7, 12, 24};
    for (std::int64_t power = 8; power <= highest; power *= 2)
      candidates.insert(candidates.end(), {power, power + 1, power * 3 / 2});
    std::ranges::sort(candidates);
    candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());

    IntegerList working;
    IntegerList failing;
    for (const std::int64_t value : candidates) {
      const Trial trial = attempt(with(declared_, {{key, value}}), 6);
      if (!trial.is_void()) (trial.works() ? working : failing).push_back(value);
    }
    if (!working.empty())
      declared_ = with(with(declared_, {{key, nullptr}}), {{key, simplest_limit(key, working, failing)}});
  }

  Json simplest_limit(const std::string& key, const IntegerList& working, const IntegerList& failing) {
    if (failing.empty()) return nullptr;
    if (working.size() == 1) return working[0];
    const std::int64_t step = std::accumulate(working.begin(), working.end(), std::int64_t{0},
                                              std::gcd<std::int64_t, std::int64_t>);
    const auto fits_range = [&](std::int64_t value) {
      return value > working.front() && value < working.back() && value % step == 0;
    };
    if (working.size() <= 3 || std::ranges::any_of(failing, fits_range)) return working;

    Json range = Json::object();
    if (failing.front() < working.front() && working.front() > 0) range["min"] = working.front();
    const auto above = std::ranges::find_if(
        failing, [&](std::int64_t value) { return value > working.back() && value % step == 0; });
    if (above != failing.end()) {
      std::int64_t good = working.back() / step;
      for (std::int64_t bad = *above / step; bad - good > 1;) {
        const std::int64_t middle = (good + bad) / 2;
        (attempt(with(declared_, {{key, middle * step}}), 6).works() ? good : bad) = middle;
      }
      range["max"] = good * step;
    }
    if (step > 1) range["multiple_of"] = step;
    return range;
  }

  /// Takes the first of the changes under which everything still passes.
  void adopt(std::initializer_list<const char*> changes) {
    for (const char* change : changes) {
      const Json tighter = with(declared_, Json::parse(change));
      const Trial trial = attempt(tighter, 300, 700);
      const bool saw_bad_input = trial.passed_bad_inputs > 0 || tighter.contains("rejects_bad_input");
      if (!trial.works() || !saw_bad_input) continue;
      declared_ = tighter;
      return;
    }
  }

  void tighten_promise() {
    const Traits& traits = operation_->traits();
    if (traits.segments) adopt({R"({"segments":null})"});
    if (traits.row_stride) adopt({R"({"row_stride":null})"});
    adopt({R"({"alignment":null})", R"({"alignment":4})", R"({"alignment":8})", R"({"alignment":16})",
           R"({"alignment":32})"});
    adopt({R"({"infinity":null})"});
    if (traits.selects) {
      adopt({R"({"order":null})"});
      // Where results are never sorted, they may still come in the order of their indices.
      const bool has_indices = declared_.value("returns", "") != "values";
      if (has_indices && (declared_.contains("order") || declared_.value("sorted", Json()) == false))
        adopt({R"({"order":"index"})"});
      adopt({R"({"ties":null})", R"({"ties":"higher"})", R"({"ties":null,"zero_order":"bits"})",
             R"({"ties":"higher","zero_order":"bits"})"});
      adopt({R"({"nan":null})", R"({"nan":null,"nan_order":"bits"})"});
      adopt({R"({"exact_bits":null})"});
    } else {
      adopt({R"({"nan":null})"});
    }
    if (traits.segments) adopt({R"({"spare_slots":null})", R"({"spare_slots":"index"})"});
    adopt({R"({"zeroed_workspace":null})"});
    adopt({R"({"uses_stream":null})"});
    adopt({R"({"synchronizes":null})"});
    adopt({R"({"concurrent":null})"});
    adopt({R"({"rejects_bad_input":null})"});
  }

  Worker* worker_;
  const Operation* operation_;
  std::string algorithm_;
  Json dtypes_ = Json::array();
  Json options_ = Json::object();
  std::vector<std::string> counts_;  ///< Integer attributes, such as k.
  Json declared_;
};

}  // namespace

ProbeResult probe(Worker& worker, const std::string& op, const std::string& algorithm) {
  return Prober(worker, op, algorithm).run();
}

}  // namespace lockstep::properties
