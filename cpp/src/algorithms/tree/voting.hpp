// Soft voting: each tree votes with the class fractions of its leaf. `votes` has shape
// (n_classes,).
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "algorithms/tree/packed_trees.hpp"

namespace mlx::classic::tree {

inline void add_leaf_votes(const TreeEnsemble& trees, std::size_t leaf_edge, double* votes) {
  const std::size_t leaf = get_leaf_index(trees, leaf_edge);
  std::int32_t entry = trees.leaf_indptr[leaf];
  do {
    votes[trees.leaf_classes[entry]] += trees.leaf_class_weights[entry] / trees.leaf_weights[leaf];
  } while (++entry < trees.leaf_indptr[leaf + 1]);
}

/// The class with the maximum vote. Ties follow tie_break_order.
inline std::int32_t find_winning_class(const TreeEnsemble& trees, const double* votes) {
  return *std::max_element(trees.tie_break_order.begin(), trees.tie_break_order.end(),
                           [&](std::int32_t a, std::int32_t b) { return votes[a] < votes[b]; });
}

/// Converts the votes of `n_voters` trees to probabilities, whose argmax is the winning class: if a
/// lower class index has the same probability, the winner's is raised by one ulp.
inline void normalize_votes(const TreeEnsemble& trees, double* votes, std::size_t n_voters) {
  const std::int32_t winner = find_winning_class(trees, votes);
  for (std::size_t c = 0; c < trees.n_classes(); ++c) votes[c] /= double(n_voters);
  if (std::find(votes, votes + winner, votes[winner]) != votes + winner)
    votes[winner] = std::nextafter(votes[winner], 2.0);
}

}  // namespace mlx::classic::tree
