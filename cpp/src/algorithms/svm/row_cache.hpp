// A cache of the rows of a kernel matrix, with CLOCK (second-chance) eviction.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "base/buffer.hpp"

namespace mlx::classic::svm {

/// One thread's cache memory, which successive problems reuse.
struct CacheStorage {
  /// Frees the buffer if it exceeds the new limit.
  void set_limit(double limit_bytes) {
    max_bytes = limit_bytes;
    if (double(buffer.size()) > limit_bytes) buffer = base::Buffer<char>();
  }

  double max_bytes = 0;
  base::Buffer<char> buffer;
};

/// A row that is found or allocated is pinned: it is not evicted until unpin_rows is called.
template <class T>
class RowCache {
 public:
  RowCache(CacheStorage& storage, std::size_t n_rows, std::size_t row_size)
      : row_size_(row_size),
        slot_by_row_(n_rows, kNone),
        slots_(std::size_t(
            std::min(double(n_rows), storage.max_bytes / double(row_size * sizeof(T))))) {
    const std::size_t n_bytes = slots_.size() * row_size * sizeof(T);
    if (storage.buffer.size() < n_bytes) {
      storage.buffer = base::Buffer<char>();  // Free it first, to stay within the limit.
      storage.buffer = base::Buffer<char>(n_bytes);
    }
    values_ = reinterpret_cast<T*>(storage.buffer.data());
  }

  void unpin_rows() { ++generation_; }

  /// Null if the row is not cached.
  T* find_row(std::size_t row) {
    const std::size_t slot_index = slot_by_row_[row];
    if (slot_index == kNone) return nullptr;
    slots_[slot_index].generation = generation_;
    slots_[slot_index].is_referenced = true;
    return values_ + slot_index * row_size_;
  }

  /// Storage for the row, which the caller must fill. Null if all slots are pinned.
  T* allocate_row(std::size_t row) {
    // Two sweeps suffice, since the first clears the reference bit of every unpinned slot.
    for (std::size_t i = 0; i < 2 * slots_.size(); ++i) {
      const std::size_t slot_index = clock_hand_++ % slots_.size();
      Slot& slot = slots_[slot_index];
      if (slot.generation == generation_ || std::exchange(slot.is_referenced, false)) continue;
      if (slot.row != kNone) slot_by_row_[slot.row] = kNone;
      slot = {row, generation_, /*is_referenced=*/false};
      slot_by_row_[row] = slot_index;
      return values_ + slot_index * row_size_;
    }
    return nullptr;
  }

 private:
  static constexpr std::size_t kNone = ~std::size_t{0};

  struct Slot {
    std::size_t row = kNone;
    std::size_t generation = 0;  ///< The slot is pinned while this equals `generation_`.
    bool is_referenced = false;
  };

  std::size_t row_size_, generation_ = 1, clock_hand_ = 0;
  std::vector<std::size_t> slot_by_row_;
  std::vector<Slot> slots_;
  T* values_;
};

}  // namespace mlx::classic::svm
