// Declares operations of a plugin's own, beside its LOCKSTEP_PLUGIN or in another of its files:
//
//     const auto reference = []<class Real>(const lockstep::plugin::Call& call, Real) { ... };
//     LOCKSTEP_OPERATIONS({R"({"name": "twice", "signature": "x: T[n] -> T[n]"})", reference})
#pragma once

#include <lockstep/definition.h>

#include <lockstep/plugin.hpp>

namespace lockstep::plugin {

/// Made from a function of a call and a zero of the type in which all the call's floats are: double or float.
class Reference {
 public:
  template <class Function>
  Reference(Function function)  // NOLINT(google-explicit-constructor): a lambda stands for one.
      : function_([function](const Call& call) {
          const bool is_single = call.integer("lockstep.floats") == static_cast<int>(DType::Float32);
          is_single ? function(call, 0.0F) : function(call, 0.0);
        }) {}

  void operator()(const Call& call) const { function_(call); }

 private:
  std::function<void(const Call&)> function_;
};

struct Definition {
  std::string description;  ///< JSON, as docs/declaring.md says.
  Reference reference;
  /// For the judge "predicate". It calls reject_unless on whatever makes an answer valid. Floats are doubles.
  std::function<void(const Call&)> predicate = {};
  /// With "prepares": it rewrites generated inputs in place. Floats are doubles.
  std::function<void(const Call&)> prepare = {};
};

/// What LOCKSTEP_OPERATIONS makes.
class Definitions {
 public:
  explicit Definitions(std::vector<Definition> definitions) : definitions_(std::move(definitions)) {
    for (Definition& each : definitions_) {
      tables_.push_back({each.description.c_str(), &each, &step<&Definition::reference>,
                         each.predicate ? &step<&Definition::predicate> : nullptr,
                         each.prepare ? &step<&Definition::prepare> : nullptr});
    }
  }
  Definitions(const Definitions&) = delete;
  Definitions& operator=(const Definitions&) = delete;
  ~Definitions() = default;

  [[nodiscard]] const lockstep_definition* at(std::size_t index) const {
    return index < tables_.size() ? &tables_[index] : nullptr;
  }

 private:
  template <auto Member>
  static lockstep_result step(void* context, const lockstep_call* raw, lockstep_reply* reply) {
    try {
      (static_cast<const Definition*>(context)->*Member)(Call(*raw, *reply, false));
      return LOCKSTEP_OK;
    } catch (const std::exception& error) {
      std::string_view(error.what()).copy(reply->message, sizeof(reply->message) - 1);
      const auto* refusal = dynamic_cast<const Refusal*>(&error);
      return refusal != nullptr ? refusal->result() : LOCKSTEP_FAILED;
    }
  }

  std::vector<Definition> definitions_;
  std::vector<lockstep_definition> tables_;
};

}  // namespace lockstep::plugin

/// The arguments are plugin::Definition values.
#define LOCKSTEP_OPERATIONS(...)                                                  \
  extern "C" const lockstep_definition* lockstep_definitions(std::size_t index) { \
    static const lockstep::plugin::Definitions definitions{                       \
        std::vector<lockstep::plugin::Definition>{__VA_ARGS__}};                  \
    return definitions.at(index);                                                 \
  }
