#pragma once

#include "torch_utils.h"

using VllmTopk = void(const torch::stable::Tensor& logits, const torch::stable::Tensor& lengths,
                      torch::stable::Tensor& output, torch::stable::Tensor& workspace, std::int64_t k,
                      std::int64_t max_seq_len);
VllmTopk cooperative_topk, persistent_topk;

/// vLLM falls back on this only on cards older than these plugins are built for.
template <class... Arguments>
void top_k_per_row_decode(const Arguments&...) {
  throw std::runtime_error("the card has under 128 KiB of shared memory");
}
