// A sequence of row indices that owns no memory.
#pragma once

#include <cstddef>
#include <vector>

#include "parallel/executor.hpp"

namespace mlx::classic::data {

/// Either a range of consecutive indices, or a borrowed list of indices.
class IndexView {
 public:
  IndexView(const parallel::Chunk& chunk) : first_(chunk.begin), size_(chunk.size()) {}
  template <class Allocator>
  IndexView(const std::vector<std::size_t, Allocator>& indices)
      : indices_(indices.data()), size_(indices.size()) {}
  IndexView(const std::size_t* indices, std::size_t size) : indices_(indices), size_(size) {}
  /// The indices in [first, first + size).
  static IndexView range(std::size_t first, std::size_t size) {
    return parallel::Chunk{/*index=*/0, first, first + size, /*worker_index=*/0};
  }

  std::size_t size() const { return size_; }
  bool is_range() const { return indices_ == nullptr; }
  std::size_t operator[](std::size_t i) const { return is_range() ? first_ + i : indices_[i]; }
  IndexView slice(std::size_t offset, std::size_t size) const {
    return is_range() ? range(first_ + offset, size) : IndexView(indices_ + offset, size);
  }

 private:
  const std::size_t* indices_ = nullptr;
  std::size_t first_ = 0;
  std::size_t size_;
};

}  // namespace mlx::classic::data
