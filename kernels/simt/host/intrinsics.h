// Device-side primitives on the emulator: the twins of cuda/intrinsics.h, which documents them.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <numeric>
#include <type_traits>

#include "kernels/simt/base.h"
#include "kernels/simt/host/emulator.h"

namespace lockstep::inline LOCKSTEP_TARGET::simt {

using emulator::Site;

inline unsigned thread_index() {
  return emulator::current_thread->thread;
}
inline unsigned block_index() {
  return emulator::current_thread->block;
}
inline unsigned block_size() {
  return emulator::current_thread->block_size;
}
inline unsigned grid_size() {
  return emulator::current_thread->grid_size;
}
inline std::byte* shared_bytes() {
  return emulator::current_thread->shared;
}

inline void sync_block(Site site = Site::here()) {
  emulator::sync_block(site);
}
inline void sync_warp(Site site = Site::here()) {
  emulator::sync_warp(site);
}

inline void wait_for_predecessor() {}
template <class Load>
void load_after_predecessor(Load load) {
  load();
}
inline void arrive_in_cluster() {
  emulator::arrive_in_cluster();
}
inline void wait_for_cluster(Site site = Site::here()) {
  emulator::wait_for_cluster(site);
}
template <class T>
const T* in_cluster_member(const T* own, unsigned member) {
  const std::ptrdiff_t offset = reinterpret_cast<const std::byte*>(own) - shared_bytes();
  return reinterpret_cast<const T*>(emulator::shared_bytes_of(member) + offset);
}

template <class T>
T shuffle(T value, unsigned source, Site site = Site::here()) {
  static_assert(std::is_arithmetic_v<T> && sizeof(T) >= 4);
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  const std::uint64_t* words = emulator::exchange_in_warp(std::bit_cast<Word>(value), site);
  return std::bit_cast<T>(static_cast<Word>(words[source % kWarpSize]));
}

template <class T>
T shuffle_xor(T value, unsigned distance, Site site = Site::here()) {
  return shuffle(value, thread_index() ^ distance, site);
}

template <class T>
T shuffle_up(T value, unsigned distance, Site site = Site::here()) {
  const unsigned lane = thread_index() % kWarpSize;
  return shuffle(value, lane >= distance ? lane - distance : lane, site);
}

inline std::uint32_t add_from_below(std::uint32_t value, unsigned distance, Site site = Site::here()) {
  const std::uint32_t below = shuffle_up(value, distance, site);
  return thread_index() % kWarpSize >= distance ? value + below : value;
}

inline unsigned ballot(bool predicate, Site site = Site::here()) {
  const std::uint64_t own_bit = std::uint64_t{predicate} << (thread_index() % kWarpSize);
  return static_cast<unsigned>(emulator::exchange_in_warp(own_bit, site)[emulator::kSumPlace]);
}

inline std::uint32_t warp_max(std::uint32_t value, Site site = Site::here()) {
  return static_cast<std::uint32_t>(emulator::exchange_in_warp(value, site)[emulator::kMaximumPlace]);
}

inline std::uint32_t warp_sum(std::uint32_t value, Site site = Site::here()) {
  return static_cast<std::uint32_t>(emulator::exchange_in_warp(value, site)[emulator::kSumPlace]);
}

// One host thread runs the whole grid. These are real atomics so that ThreadSanitizer knows them as such.
template <class T>
T atomic_add(T* address, std::type_identity_t<T> value) {
  const std::atomic_ref<T> word(*address);
  const T old = word.load(std::memory_order_relaxed);
  word.store(old + value, std::memory_order_relaxed);
  return old;
}

template <class T>
T atomic_max(T* address, std::type_identity_t<T> value) {
  const std::atomic_ref<T> word(*address);
  const T old = word.load(std::memory_order_relaxed);
  word.store(std::max(old, value), std::memory_order_relaxed);
  return old;
}

template <class T>
T poll(T* address) {
  emulator::yield();
  return std::atomic_ref<T>(*address).load(std::memory_order_relaxed);
}

template <class T>
void publish(T* address, std::type_identity_t<T> value) {
  std::atomic_ref<T>(*address).store(value, std::memory_order_relaxed);
}

template <class T>
[[gnu::no_sanitize_thread]] void store_contended(T* address, const T& value) {
  *address = value;
}

inline void prefetch(const void* /*first*/, std::uint32_t /*bytes*/) {}

inline unsigned popcount(std::uint32_t bits) {
  return static_cast<unsigned>(std::popcount(bits));
}
inline unsigned lowest_bit(std::uint32_t bits) {
  return static_cast<unsigned>(std::countr_zero(bits));
}
inline unsigned bit_width(std::uint32_t bits) {
  return 32U - static_cast<unsigned>(std::countl_zero(bits));
}
inline unsigned bit_width(std::uint64_t bits) {
  return 64U - static_cast<unsigned>(std::countl_zero(bits));
}

inline std::uint32_t multiply_high(std::uint32_t a, std::uint32_t b) {
  return static_cast<std::uint32_t>(std::uint64_t{a} * b >> 32);
}

inline std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
}

inline void start_loads() {}

template <class T>
T* kept(T* pointer) {
  return pointer;
}

template <int Factor>
std::uint32_t add_multiple(std::uint32_t sum, std::uint32_t value) {
  return sum + static_cast<std::uint32_t>(Factor) * value;
}

// Initialised when the program loads, so a mark is known even if no thread ever reaches it.
template <MarkName Name>
inline bool* const kMarkFlag = emulator::register_mark(Name.text);

template <MarkName Name>
void mark() {
  publish(kMarkFlag<Name>, true);
}

}  // namespace lockstep::inline LOCKSTEP_TARGET::simt
