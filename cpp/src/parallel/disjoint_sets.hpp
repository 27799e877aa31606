// A lock-free, thread-safe union-find structure. The root of a set is always its lowest element, so
// the result does not depend on the order of the unions.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <optional>

#include "base/buffer.hpp"

namespace mlx::classic::parallel {

class DisjointSets {
 public:
  /// Creates a singleton set for each element in [0, count).
  explicit DisjointSets(std::size_t count) : parents_(count) {
    for (std::size_t i = 0; i < count; ++i) parents_[i].store(i, kRelaxed);
  }

  bool is_root(std::size_t element) const { return parents_[element].load(kRelaxed) == element; }
  void prefetch(std::size_t element) const { __builtin_prefetch(&parents_[element]); }

  /// Returns the root of the set that contains `element`, with path halving.
  std::size_t find(std::size_t element) {
    for (;;) {
      const std::size_t parent = parents_[element].load(kRelaxed);
      const std::size_t grandparent = parents_[parent].load(kRelaxed);
      if (parent == grandparent) return parent;
      parents_[element].store(grandparent, kRelaxed);
      element = grandparent;
    }
  }

  /// Merges the sets of `a` and `b`. Returns the root that became a child of the other, or nullopt
  /// if they were already in one set.
  std::optional<std::size_t> unite(std::size_t a, std::size_t b) {
    for (;;) {
      a = find(a);
      b = find(b);
      if (a == b) return std::nullopt;
      std::size_t higher_root = std::max(a, b);
      if (parents_[higher_root].compare_exchange_weak(higher_root, std::min(a, b), kRelaxed))
        return higher_root;
    }
  }

 private:
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  base::Buffer<std::atomic<std::size_t>> parents_;
};

}  // namespace mlx::classic::parallel
