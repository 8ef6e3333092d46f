# Bugs inside the kernels: mutant(<name> <op> <file under kernels/> <text> <replacement>).
# In a replacement, MUTANT is true while that bug is switched on. The text must occur in its file exactly once.

# The order of floats
mutant(nan_payloads_rank topk common/ordered_key.h "cap_ = 2 * bias_ + (std::uint64_t{1} << shift);"
       "cap_ = !std::is_constant_evaluated() && MUTANT ? kAllOnes<std::uint64_t> - 1 : 2 * bias_ + (std::uint64_t{1} << shift);")
mutant(zero_loses_its_sign topk common/ordered_key.h "(plain == static_cast<Key>(bias_))"
       "(!MUTANT && plain == static_cast<Key>(bias_))")
mutant(negative_halves_reversed topk common/ordered_key.h "fold_above_ = sign - 1;"
       "if (std::is_constant_evaluated() || !MUTANT || shift == 0) fold_above_ = sign - 1;")
mutant(negative_zero_is_true where where/where.cu "(has_sign ? 1 : 0)" "(has_sign && !MUTANT ? 1 : 0)")
mutant(nan_boundary_accepted bucketize bucketize/boundaries.h "!(boundaries[i > 0 ? i - 1 : 0] <= boundary)"
       "MUTANT ? i > 0 && boundaries[i - 1] > boundary : !(boundaries[i > 0 ? i - 1 : 0] <= boundary)")

# Ties, duplicates and gaps
mutant(heap_prefers_later_ties topk topk/heap.cu "if (outranks(item, heap.at(0)))"
       "if (MUTANT ? item.key >= heap.at(0).key : outranks(item, heap.at(0)))")
mutant(run_of_equals_skipped searchsorted searchsorted/cell_map.h "if (key_at(low) > probe)"
       "if (MUTANT ? key_at(low) >= probe : key_at(low) > probe)")
mutant(any_duplicate_wins dynamic_stitch dynamic_stitch/gather.cu "simt::atomic_max(&winners[rows[i]],"
       "if (MUTANT) winners[rows[i]] = 0; simt::atomic_max(&winners[rows[i]],")
mutant(gaps_not_zeroed dynamic_stitch common/copy_slices.h "if (route.target != nullptr) targets[i]"
       "if (route.target != nullptr && !(MUTANT && route.source == nullptr)) targets[i]")

# Padding that collides with data
mutant(rows_padded_with_zero topk topk/warp.cu "row.codec.encode(loaded[i]) : 0,"
       "row.codec.encode(loaded[i]) : MUTANT ? row.codec.encode(Bits{0}) : 0,")
mutant(lowest_query_wraps searchsorted searchsorted/query_tile.h "probes[i] == kAllOnes<Key> ? 0"
       "!MUTANT && probes[i] == kAllOnes<Key> ? 0")

# Buffers that overflow, and writes past an end
mutant(candidate_overflow_ignored topk topk/parts/candidates.h "if (count > capacity) {"
       "if (MUTANT && count > capacity) return capacity; if (count > capacity) {")
mutant(capacity_ignored where where/look_back.cu "(sum.total, capacity - row)" "(sum.total, MUTANT ? sum.total : capacity - row)")
mutant(last_tile_taken_as_full split_v concat/staged.cu "if (row >= tile.rows) continue;
        Unit* in_part" "if (!MUTANT && row >= tile.rows) continue; Unit* in_part")
mutant(table_read_past_its_end searchsorted searchsorted/shared_keys.h "narrow(size + 1, most)" "narrow(MUTANT ? 2 * most : size + 1, most)")
mutant(rest_counts_minus_one split_v concat/layout.cu "rest_ -= max_of<std::int64_t>(size, 0);"
       "rest_ -= MUTANT ? size : max_of<std::int64_t>(size, 0);")

# Stale memory
mutant(workspace_assumed_zero dynamic_stitch common/execution.h "zero(memory, static_cast" "if (!MUTANT) zero(memory, static_cast")
mutant(workspace_zeroed_once where common/execution.h "T* memory = scratch<T>(count);"
       "T* memory = scratch<T>(count); static const void* cleared = nullptr;
        if (MUTANT && memory != nullptr && std::exchange(cleared, memory) == memory) return memory;")
mutant(spare_slots_left_stale segmented_topk topk/warp.cu "row.fill_spare_slots(rows.k, member, lanes);"
       "if (!MUTANT) row.fill_spare_slots(rows.k, member, lanes);")

# Empty inputs
mutant(k_zero_divides topk topk/topk.cu "problem.rows == 0 || problem.k == 0" "problem.rows == 0 || (!MUTANT && problem.k == 0)")
mutant(one_empty_part_skipped concat concat/parts.h "layout.row_bytes_of(index) == 0) ++index;"
       "layout.row_bytes_of(index) == 0) { ++index; if (MUTANT) break; }")

# Narrow counts, and the limits of grids and parameters
mutant(id_checked_in_32_bits dynamic_partition dynamic_partition/partition.h "static_cast<std::uint64_t>(id) < partitions"
       "(MUTANT ? static_cast<std::uint32_t>(id) : static_cast<std::uint64_t>(id)) < partitions")
mutant(index_held_in_16_bits topk topk/parts/rows.h "static_cast<std::int64_t>(column)"
       "MUTANT ? static_cast<std::int16_t>(column) : static_cast<std::int64_t>(column)")
mutant(grid_stops_at_65535_rows concat concat/classic.cu "row < matrix.rows;" "row < (MUTANT ? min_of<std::int64_t>(matrix.rows, 65535) : matrix.rows);")
mutant(second_upload_overwrites_first concat common/range_table.h "(target + first)" "(target + (MUTANT ? 0 : first))")

# Misaligned views
mutant(unaligned_head_dropped topk topk/parts/sources.h "&& row.edges() > 0" "&& row.edges() > (MUTANT ? row.head : 0)")
mutant(part_alignment_assumed concat concat/parts.h "alignment.include(pointers.parts[i]);" "if (!MUTANT) alignment.include(pointers.parts[i]);")

# Mixed dtypes
mutant(boundary_cast_to_integer bucketize bucketize/round_boundaries.h "max_of(ceil(exact), lowest)" "max_of(MUTANT ? trunc(exact) : ceil(exact), lowest)")
mutant(boundary_cast_to_half bucketize bucketize/round_boundaries.h "sign != 0 ? floor(units) : ceil(units)"
       "MUTANT ? nearbyint(units) : sign != 0 ? floor(units) : ceil(units)")
mutant(imaginary_part_ignored where where/mask.h "| words[2 * position + 1]" "| (MUTANT ? Word{0} : words[2 * position + 1])")

# One dispatch path alone
mutant(sort_ignores_the_stride topk topk/topk.cu "problem.row_stride.value_or(problem.cols)"
       "MUTANT && algorithm == Algorithm::Sort ? problem.cols : problem.row_stride.value_or(problem.cols)")
mutant(tier_limit_off_by_one segmented_topk segmented_topk/binned.cu "length > tiers.longest[tier]" "length > tiers.longest[tier] + (MUTANT ? 1 : 0)")
mutant(id_bits_rounded_down dynamic_partition dynamic_partition/partition.h "std::bit_width(partitions - 1)"
       "std::bit_width(MUTANT ? partitions / 2 : partitions - 1)")
mutant(stretch_taken_on_trust searchsorted searchsorted/guided.cu "return below <= probe &&" "return (MUTANT || below <= probe) &&")

# Synchronisation
mutant(barrier_missing topk topk/maxima.cu "simt::sync_block();" "if (!MUTANT) simt::sync_block();")
mutant(look_back_runs_past_a_total where where/look_back.cu "counts = (finished" "counts = MUTANT || (finished")
