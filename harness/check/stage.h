// A problem's buffers on a backend, and the checks of what a call did to them.
#pragma once

#include <optional>
#include <vector>

#include "harness/check/arena.h"
#include "harness/check/verdict.h"
#include "harness/model/call_layout.h"

namespace lockstep::harness {

/// One filling of a stage's buffers, with what must come of it.
struct Dataset {
  enum class Expect { Outputs, Judged, Rejection };

  Problem problem;
  Expect expect = Expect::Outputs;
  std::vector<Tensor> outputs;  ///< The reference's.
  Judge judge;                  ///< In their place, where more than one answer is right.
  std::byte poison{};           ///< What the outputs hold before the call.
  DeviceMemory input_twin;
  DeviceMemory output_twin;
};

class Stage {
 public:
  /// With a lender, the two take turns in the same memory.
  Stage(Backend& backend, const Operation& operation, const Problem& problem, const Setup& setup,
        const Declaration& declaration, bool isolated, const Stage* lender = nullptr);

  /// Runs the reference. The problem must have the shapes of the stage's.
  [[nodiscard]] Dataset prepare(Problem problem, std::byte poison) const;
  /// Puts the inputs in place and poisons the outputs.
  void load(const Dataset& dataset) const;
  [[nodiscard]] lockstep_call call(const std::string& algorithm, const GuardedWorkspace& workspace) const;
  /// Waits for the call, and checks everything that it could have touched.
  [[nodiscard]] std::optional<Finding> verify(const Dataset& dataset,
                                              const GuardedWorkspace& workspace) const;
  /// After outputs have passed: the same ones will pass again on the device, without the judge.
  void accept(Dataset& dataset) const;

 private:
  [[nodiscard]] Tensor input_image(const Problem& problem, std::byte filler) const;
  [[nodiscard]] std::optional<Finding> inspect_inputs(const Dataset& dataset) const;
  [[nodiscard]] std::optional<Finding> inspect_outputs(const Dataset& dataset) const;
  [[nodiscard]] std::optional<Finding> judge(const Dataset& dataset, std::vector<Tensor> outputs) const;
  [[nodiscard]] std::size_t status_slot() const { return layout_.input_types().size(); }

  Backend* backend_;
  const Operation* operation_;
  const Declaration* declaration_;
  std::uint64_t schedule_;
  CallLayout layout_;
  Arena inputs_;  ///< And the status word, which a valid call leaves alone too.
  Arena outputs_;
};

}  // namespace lockstep::harness
