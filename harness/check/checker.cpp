#include "harness/check/checker.h"

#include <algorithm>
#include <array>
#include <map>

#include "harness/backend/inspector.h"
#include "harness/check/call_inputs.h"
#include "harness/check/stage.h"
#include "harness/declared/definition.h"
#include "harness/model/registry.h"
#include "harness/model/thresholds.h"
#include "harness/support/errors.h"
#include "harness/support/queued_time.h"
#include "harness/tensor/compare.h"

namespace lockstep::harness {
namespace {

// They share no bit, so an element that is never written cannot be right by chance both times.
constexpr std::array kPoisons{std::byte{0xcd}, std::byte{0x32}};
constexpr std::array kWorkspaceJunk{std::byte{0xa5}, std::byte{0xff}, std::byte{0x01}, std::byte{0x7f}};

constexpr double kLeastCompileSeconds = 0.03;

/// Code without a planning step, such as a Python function, declines a call when it is made.
struct LateUnsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class CaseCheck {
 public:
  CaseCheck(const Case& test_case, const Implementation& implementation, const Declaration& declaration,
            const CheckContext& context)
      : case_(&test_case),
        implementation_(&implementation),
        declaration_(&declaration),
        context_(&context),
        operation_(&find_operation(test_case.op)),
        problem_(operation_->load(test_case)),
        rejection_(operation_->rejection(problem_)) {}

  Verdict run() {
    if (rejection_ && !case_->rejected) {
      throw BadInput(R"(the contract rejects this input, because {}; add "rejected":true to test that)",
                     *rejection_);
    }
    Verdict verdict;
    verdict.dtype = operation_->data_dtype(problem_);
    if (case_->rejected && !rejection_) {
      verdict.finding = {Fault::WrongExpectation,
                         "the case is marked as rejected, but the contract accepts it"};
      return verdict;
    }

    if (case_->outputs) verdict.finding = check_stated_outputs(*case_->outputs);
    if (verdict.finding) return verdict;

    if (const auto exclusion = declaration_->exclusion(*operation_, problem_, case_->setup)) {
      verdict.unsupported = *exclusion;
      return verdict;
    }

    const CallLayout layout(*operation_, problem_, case_->setup, *declaration_);
    const auto has_elements = [](const TensorType& type) { return type.size() > 0; };
    verdict.has_work = !rejection_ && has_elements(problem_.inputs[0]) &&
                       std::ranges::any_of(layout.output_types(), has_elements);
    verdict.unsupported = "the implementation has no such algorithm for this operation";
    const auto algorithms = select_algorithms(implementation_->algorithms(case_->op), case_->setup.algorithm);
    for (const std::string& algorithm : algorithms) {
      note_call(0);
      context_->watch(algorithm);
      const Reply plan = implementation_->plan(layout.call(algorithm));
      if (plan.result == LOCKSTEP_UNSUPPORTED) {
        verdict.unsupported = plan.message;
        continue;
      }

      // A rule such as "auto" gets one call if what it chooses gets all the checks under its own name.
      const bool is_alias = plan.chosen != algorithm && std::ranges::count(algorithms, plan.chosen) > 0;
      // What a policy file chose takes the blame, so that a saved case fails again without that file.
      suspect_ = plan.by_policy ? plan.chosen : algorithm;
      try {
        verdict.finding = check_algorithm(algorithm, plan, is_alias);
      } catch (const LateUnsupported& limit) {
        verdict.unsupported = limit.what();
        continue;
      }
      verdict.algorithms_run.push_back(algorithm);
      verdict.compile_seconds = compile_seconds_;
      verdict.has_workspace = verdict.has_workspace || plan.workspace_bytes > 0;
      if (verdict.finding) {
        verdict.finding->algorithm = suspect_;
        verdict.finding->chosen = plan.chosen;
        verdict.finding->call = call_;
        break;
      }
    }
    return verdict;
  }

 private:
  void note_call(std::int64_t call) {
    call_ = call;
    if (context_->call != nullptr) *context_->call = call;
  }

  [[nodiscard]] bool has_second_call() const { return !rejection_ && case_->setup.calls > 1; }

  [[nodiscard]] std::unique_ptr<Stage> make_stage(const Problem& problem,
                                                  const Stage* lender = nullptr) const {
    return std::make_unique<Stage>(*context_->backend, *operation_, problem, case_->setup, *declaration_,
                                   context_->isolated_buffers, lender);
  }

  [[nodiscard]] const Stage& stage_of(std::size_t variant) const {
    return variant < 2 ? *stage_ : *smaller_stages_.at(variant);
  }

  /// Not before a plan has accepted the problem: a rejected one may have absurdly large outputs.
  void prepare() {
    stage_ = make_stage(problem_);
    add_dataset(0, problem_);
    if (has_second_call()) add_dataset(1, variant_problem(*case_, problem_, *declaration_, 1));
  }

  void add_smaller_variant(std::size_t variant) {
    context_->watch({});
    const Problem problem = variant_problem(*case_, problem_, *declaration_, variant);
    smaller_stages_[variant] = make_stage(problem, stage_.get());
    add_dataset(variant, problem);
  }

  void add_dataset(std::size_t variant, const Problem& problem) {
    Dataset& dataset = datasets_[variant] = stage_of(variant).prepare(problem, kPoisons[variant % 2]);
    if (!dataset.judge) return;
    // A judge may run the reference many times, which is none of the tested code's time.
    dataset.judge = [this, judge = dataset.judge](const std::vector<Tensor>& outputs) {
      context_->watch({});
      auto breach = judge(outputs);
      context_->watch(suspect_);
      return breach;
    };
  }

  [[nodiscard]] std::optional<Finding> check_stated_outputs(const std::vector<TensorSource>& sources) const {
    if (!operation_->is_specified(problem_)) {
      throw BadInput("the case states outputs, but the contract leaves them unspecified for this input");
    }
    for (const TensorType& type : operation_->output_types(problem_)) check_fits_memory(type, 2);
    std::vector<Tensor> expected = operation_->reference(problem_);
    operation_->normalize(problem_, expected);
    expected = operation_->stated_form(problem_, expected);
    if (sources.size() != expected.size()) {
      return Finding{Fault::WrongExpectation,
                     fmt::format("the case states {} outputs, and the reference gives {}", sources.size(),
                                 expected.size())};
    }
    std::vector<Tensor> stated;
    bool same_types = true;
    for (const TensorSource& source : sources) {
      same_types = same_types && type_of(source) == expected[stated.size()].type();
      stated.push_back(harness::load(source));
    }
    if (const Judge judge = same_types ? operation_->judge(problem_) : Judge{}) {
      const auto breach = judge(stated);
      if (!breach) return std::nullopt;
      return Finding{Fault::WrongExpectation, "the case's own outputs are wrong: " + *breach, "reference"};
    }
    if (same_types) operation_->normalize(problem_, stated);
    for (std::size_t i = 0; i < stated.size(); ++i) {
      if (const auto difference = first_difference(expected[i], stated[i])) {
        return Finding{Fault::WrongExpectation,
                       fmt::format("the reference disagrees with the case's output {}: {}", i, *difference),
                       "reference"};
      }
    }
    return std::nullopt;
  }

  std::optional<Finding> check_algorithm(const std::string& algorithm, const Reply& plan, bool one_call) {
    if (is_due_rejection(plan)) return std::nullopt;
    if (plan.result != LOCKSTEP_OK) return refusal_finding(plan);
    if (!stage_) {
      context_->watch({});
      prepare();
    }
    context_->watch(suspect_);
    try {
      const bool streams = case_->setup.streams && declaration_->uses_stream &&
                           context_->backend->info().backend == LOCKSTEP_BACKEND_CUDA;
      const GuardedWorkspace workspace = make_workspace(plan);
      if (streams) context_->backend->stall();
      if (auto finding = call_once(algorithm, workspace, 0, false); finding || one_call || !has_second_call())
        return finding;
      note_call(1);
      context_->watch(suspect_);
      if (auto finding = call_once(algorithm, workspace, 1, streams && declaration_->can_be_captured()))
        return finding;
      if (auto finding = make_later_calls(algorithm, workspace)) return finding;
      note_call(0);
      context_->watch(suspect_);
      return streams && declaration_->concurrent
                 ? call_side_by_side(algorithm, workspace, make_workspace(plan))
                 : std::nullopt;
    } catch (const FoundFault& found) {
      return Finding{found.fault, found.what()};
    } catch (const DeviceFault& fault) {
      return Finding{Fault::DeviceFault, fault.what()};
    }
  }

  std::optional<Finding> make_later_calls(const std::string& algorithm, const GuardedWorkspace& workspace) {
    for (std::int64_t call = 2; call < case_->setup.calls; ++call) {
      const std::size_t variant = variant_of_call(call);
      if (!datasets_.contains(variant)) add_smaller_variant(variant);
      note_call(call);
      context_->watch(suspect_);
      const CallLayout layout(*operation_, datasets_.at(variant).problem, case_->setup, *declaration_);
      const Reply plan = implementation_->plan(layout.call(algorithm));
      if (plan.result == LOCKSTEP_UNSUPPORTED || plan.workspace_bytes > workspace.bytes()) continue;
      if (plan.result != LOCKSTEP_OK) return refusal_finding(plan);
      try {
        if (auto finding = call_once(algorithm, workspace, variant, false)) return finding;
      } catch (const LateUnsupported&) {
        continue;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] GuardedWorkspace make_workspace(const Reply& plan) const {
    const Setup& setup = case_->setup;
    const std::int64_t misalignment =
        setup.workspace_misalignment / declaration_->workspace_alignment * declaration_->workspace_alignment;
    return {*context_->backend, plan.workspace_bytes, static_cast<std::size_t>(misalignment),
            kWorkspaceJunk[setup.schedule % kWorkspaceJunk.size()], context_->isolated_buffers};
  }

  void load(const Stage& stage, const Dataset& dataset, const GuardedWorkspace& workspace) const {
    if (declaration_->zeroed_workspace) workspace.clear();
    stage.load(dataset);
  }

  [[nodiscard]] bool is_due_rejection(const Reply& reply) const {
    return rejection_ && (reply.result == LOCKSTEP_REJECTED || reply.result == LOCKSTEP_RAISED);
  }

  std::optional<Finding> call_once(const std::string& algorithm, const GuardedWorkspace& workspace,
                                   std::size_t variant, bool through_graph) {
    const Stage& stage = stage_of(variant);
    const Dataset& dataset = datasets_.at(variant);
    Reply reply;
    std::function<void()> enqueue = [&] { reply = implementation_->run(stage.call(algorithm, workspace)); };
    // Captured while the buffers still hold the first data, and replayed on the second.
    if (through_graph) enqueue = context_->backend->capture(enqueue);
    if (!enqueue) return Finding{Fault::NotCapturable, "the call cannot be captured in a CUDA graph"};
    load(stage, dataset, workspace);
    Inspector* inspector = context_->backend->inspector();
    if (inspector != nullptr)
      inspector->begin_call(stage.call(algorithm, workspace), case_->setup.schedule,
                            declaration_->zeroed_workspace);
    if (declaration_->compiles) {
      const UnqueuedStopwatch clock;
      enqueue();
      const double seconds = clock.seconds();
      if (call_ == 0) first_call_seconds_ = seconds;
      if (call_ == 1 && first_call_seconds_ > std::max(kLeastCompileSeconds, 10 * seconds))
        compile_seconds_ += first_call_seconds_;
    } else {
      enqueue();
    }
    // Whatever the code made of the interpreter's finding, that comes first.
    if (inspector != nullptr) context_->backend->wait();
    if (reply.result == LOCKSTEP_UNSUPPORTED) throw LateUnsupported(reply.message);
    // An exception may be how the code reports a device fault, which waiting brings out.
    if (reply.result == LOCKSTEP_RAISED) context_->backend->wait();
    // That its results do not fit the outputs is no rejection by the tested code.
    if (rejection_ && reply.launched && reply.result == LOCKSTEP_RAISED)
      return Finding{Fault::AcceptedBadInput, "no error, although " + *rejection_};
    if (is_due_rejection(reply)) return std::nullopt;
    if (reply.result != LOCKSTEP_OK) return refusal_finding(reply);
    std::optional<Finding> finding = stage.verify(dataset, workspace);
    if (inspector == nullptr || !finding || finding->fault != Fault::WrongResult) return finding;
    const auto cause = inspector->unwritten_output();
    return cause ? Finding{Fault::Uninitialised, *cause} : finding;
  }

  std::optional<Finding> call_side_by_side(const std::string& algorithm, const GuardedWorkspace& workspace,
                                           const GuardedWorkspace& other_workspace) {
    if (!other_stage_) other_stage_ = make_stage(problem_);
    load(*stage_, datasets_[0], workspace);
    load(*other_stage_, datasets_[1], other_workspace);
    std::optional<Finding> finding;
    const auto enqueue = [&](lockstep_call call) {
      return [&, call](void* stream) mutable {
        call.stream = stream;
        if (const Reply reply = implementation_->run(call); reply.result != LOCKSTEP_OK)
          finding = refusal_finding(reply);
      };
    };
    context_->backend->side_by_side(enqueue(stage_->call(algorithm, workspace)),
                                    enqueue(other_stage_->call(algorithm, other_workspace)));
    if (!finding) finding = stage_->verify(datasets_[0], workspace);
    if (!finding) finding = other_stage_->verify(datasets_[1], other_workspace);
    if (finding)
      finding = {Fault::NotConcurrent, finding->detail + ", with two calls at once on two streams"};
    return finding;
  }

  const Case* case_;
  const Implementation* implementation_;
  const Declaration* declaration_;
  const CheckContext* context_;
  const Operation* operation_;
  Problem problem_;
  Rejection rejection_;
  std::string suspect_;
  std::int64_t call_ = 0;
  double first_call_seconds_ = 0;
  double compile_seconds_ = 0;
  std::unique_ptr<Stage> stage_;
  std::unique_ptr<Stage> other_stage_;
  std::map<std::size_t, std::unique_ptr<Stage>> smaller_stages_;  ///< By variant.
  std::map<std::size_t, Dataset> datasets_;                       ///< By variant.
};

}  // namespace

std::vector<std::string> select_algorithms(std::vector<std::string> names, const std::string& wanted) {
  if (wanted.empty() || wanted == "all") return names;
  if (std::ranges::count(names, without_thresholds(wanted)) == 0) return {};
  return {wanted};
}

Finding refusal_finding(const Reply& reply) {
  if (reply.result == LOCKSTEP_BAD_TUNING) throw BadInput("{}", reply.message);
  if (reply.result == LOCKSTEP_RAISED) return {Fault::Exception, reply.message};
  return {reply.result == LOCKSTEP_FAILED ? Fault::FailedLaunch : Fault::RefusedValidInput, reply.message};
}

Verdict check_case(const Case& test_case, const Implementation& implementation,
                   const Declaration& declaration, const CheckContext& context) {
  try {
    const UnqueuedStopwatch clock;
    Verdict verdict = CaseCheck(test_case, implementation, declaration, context).run();
    verdict.seconds = std::max(clock.seconds() - verdict.compile_seconds, 0.0);
    return verdict;
  } catch (const Discarded& discarded) {
    return {std::nullopt, {}, discarded.what()};
  }
}

}  // namespace lockstep::harness
