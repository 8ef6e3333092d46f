// What the harness knows of an operation. Every tool works through this, and none names an operation.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/case.h"
#include "harness/model/declaration.h"
#include "harness/model/params.h"

namespace lockstep::harness {

/// A case with its tensors in memory and every attribute filled in.
struct Problem {
  Attributes attrs;
  std::vector<Tensor> inputs;
  /// What the inputs were made from, for a raw case.
  std::vector<Tensor> raw_inputs = {};
};

/// Says what is wrong with the outputs of one problem, if anything is.
using Judge = std::function<std::optional<std::string>(const std::vector<Tensor>& outputs)>;

struct Signature;

/// How much of a workload's problem is made. An outline is quick at any size, and serves for planning.
enum class Contents { Data, Outline };
using ProblemMaker = std::function<Problem(Contents)>;

Tensor make_input(const CookedTensor& source, Contents contents);

/// Why the contract rejects a problem, or nothing if it does not.
using Rejection = std::optional<std::string>;

/// Checks the attribute index_dtype against the highest index that a result may hold.
Rejection index_dtype_rejection(const Problem& problem, std::int64_t highest);

struct Traits {
  std::size_t input_count = 1;
  /// The sizes that a declaration can limit. The first counts independent rows of work.
  std::vector<std::string> sizes = {};
  std::optional<std::size_t> index_output = std::nullopt;
  bool row_stride = false;  ///< Whether the first input may have padding between its rows.
  bool selects = false;     ///< Whether a SelectionPromise applies.
  bool segments = false;
  /// For each output that is written in place, the input whose buffer it is.
  std::map<std::size_t, std::size_t> in_place = {};
  /// What most kernels promise in place of the contract, as a declaration. Python functions start from it.
  std::string usual_promise = "{}";
  /// The most that is generated of a size whose every item a case spells out.
  std::map<std::string, std::int64_t> size_ceilings = {};
};

/// Named numbers. A name appears once for each thing that it measures, such as each segment's length.
using Measures = std::vector<std::pair<std::string, std::int64_t>>;

class Operation {
 public:
  Operation(std::string name, Traits traits, std::vector<AttributeSpec> attributes)
      : name_(std::move(name)), traits_(std::move(traits)), attributes_(std::move(attributes)) {}
  virtual ~Operation() = default;
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<AttributeSpec>& attributes() const { return attributes_; }
  [[nodiscard]] const Traits& traits() const { return traits_; }
  /// Fills in the attributes that were left out.
  [[nodiscard]] Problem complete(Problem problem) const;
  [[nodiscard]] Problem load(const Case& test_case) const;
  /// Null unless the operation was declared by one.
  [[nodiscard]] virtual const Signature* signature() const { return nullptr; }

  /// Throws BadInput.
  virtual void check_input_count(std::size_t count) const;
  [[nodiscard]] virtual Rejection rejection(const Problem& problem) const = 0;
  /// False if the caller breaks a promise, such as a sorted table. Then only bounds are checked.
  [[nodiscard]] virtual bool is_specified(const Problem& /*problem*/) const { return true; }
  /// What holds even of an unspecified result, as a description of the breach.
  [[nodiscard]] virtual std::optional<std::string> out_of_bounds(
      const Problem& /*problem*/, const std::vector<Tensor>& /*outputs*/) const {
    return std::nullopt;
  }

  /// The buffers that an implementation fills. It must cope with rejected problems too.
  [[nodiscard]] virtual std::vector<TensorType> output_types(const Problem& problem) const = 0;
  /// What those buffers must hold. A tensor that is shorter than its buffer leaves the rest untouched.
  [[nodiscard]] virtual std::vector<Tensor> reference(const Problem& problem) const = 0;
  /// Empty if outputs must be those of the reference, bit for bit.
  [[nodiscard]] virtual Judge judge(const Problem& /*problem*/) const { return {}; }
  /// Rewrites outputs whose order is free into one fixed order. Returns whether it is free.
  virtual bool normalize(const Problem& /*problem*/, std::vector<Tensor>& /*outputs*/) const { return false; }
  /// From the buffers to the outputs as a case file states them.
  [[nodiscard]] virtual std::vector<Tensor> stated_form(const Problem& /*problem*/,
                                                        std::vector<Tensor> outputs) const {
    return outputs;
  }

  /// Another valid problem for the same buffers, for a second call.
  [[nodiscard]] virtual Problem variation(const Problem& problem) const;

  /// The element to lay around the first input: one that would change the result if it were read.
  [[nodiscard]] virtual std::optional<std::uint64_t> tempting_bits(const Problem& /*problem*/) const {
    return std::nullopt;
  }
  /// Makes a case consistent again after the shrinker cut [begin, end) out of an axis of the first input.
  virtual void repair(Case& /*test_case*/, std::size_t /*axis*/, std::int64_t /*begin*/,
                      std::int64_t /*end*/) const {}

  // For declarations. These too must cope with rejected problems.
  [[nodiscard]] virtual DType data_dtype(const Problem& problem) const { return problem.inputs[0].dtype; }
  /// The sizes, and the integer attributes.
  [[nodiscard]] Measures measures(const Problem& problem) const;
  [[nodiscard]] virtual bool has_layout(const Problem& /*problem*/, SegmentLayout /*layout*/) const {
    return true;
  }
  [[nodiscard]] virtual std::int64_t highest_index(const Problem& /*problem*/, IndexOrigin /*origin*/) const {
    return 0;
  }
  /// What is wrong with outputs under a promise other than the contract.
  [[nodiscard]] virtual std::optional<std::string> judge_loosely(const Problem& /*problem*/,
                                                                 const std::vector<Tensor>& /*outputs*/,
                                                                 const SelectionPromise& /*promise*/) const {
    return "this operation has no looser promise";
  }

  /// Of the inputs, what a call need not read, such as most of a table with few queries. The floor leaves it
  /// out.
  [[nodiscard]] virtual std::int64_t unread_bytes(const Problem& /*problem*/) const { return 0; }
  /// Checks a workload's parameters at once, and returns what makes its problem later.
  [[nodiscard]] virtual ProblemMaker workload(DType dtype, Params& params) const = 0;

 private:
  [[nodiscard]] virtual Measures sizes(const Problem& problem) const = 0;
  /// Turns the inputs of a raw case into those of the call.
  virtual void prepare(Problem& /*problem*/) const {}
  /// Sets the `derived` attributes that were left out.
  virtual void derive_attributes(Problem& /*problem*/) const {}

  std::string name_;
  Traits traits_;
  std::vector<AttributeSpec> attributes_;
};

}  // namespace lockstep::harness
