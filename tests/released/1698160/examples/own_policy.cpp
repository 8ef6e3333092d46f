// Puts a rule of one's own in front of the built-in ones. Planning needs no GPU.
#include <lockstep/topk.h>

#include <iostream>

int main() {
  const lockstep::TopkProblem problem{.dtype = lockstep::DType::Float32, .rows = 8, .cols = 4096, .k = 2};
  lockstep::TopkPolicy policy = lockstep::default_topk_policy();
  policy.rules.insert(policy.rules.begin(),
                      {lockstep::TopkAlgorithm::Heap, {at_most(lockstep::TopkFeature::K, 4)}});
  const auto plan = lockstep::plan_topk(problem, lockstep::TopkAlgorithm::Auto, policy);
  std::cout << name_of(plan.algorithm) << '\n';
}
