// The merge tree of a hierarchical clustering: agglomerative, divisive or HDBSCAN.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic {

/// As in SciPy, the n leaves are nodes 0 to n - 1, and merge i creates node n + i.
struct Dendrogram {
  /// The two nodes of each merge, lower index first: (n_leaves - 1, 2), row-major.
  std::vector<std::int64_t> children;
  /// The height of each merge, (n_leaves - 1,). Ascending, except that centroid and median linkage
  /// can have inversions: merges that are lower than a child.
  std::vector<double> heights;
  /// The number of leading merges that are placeholders within the clusters that a divisive fit did
  /// not split. Each is at its cluster's diameter, and no cut may undo one.
  std::int64_t n_unresolved = 0;

  /// Converts from SciPy's format.
  /// @param linkage A linkage matrix (n_leaves - 1, 4). Its last column is ignored.
  /// @return The dendrogram.
  /// @throws InvalidArgument if `linkage` does not describe a binary tree with valid heights.
  static Dendrogram from_linkage(const MatrixView& linkage);

  /// Converts to SciPy's format.
  /// @return (n_leaves - 1, 4): the two nodes, the height and the leaf count of each merge.
  Matrix to_linkage() const;

  /// Converts to Newick format. The length of a branch is the height difference of its ends.
  /// @param names The leaf names, (n_leaves,). By default, the leaf indices.
  /// @return The Newick string.
  /// @throws InvalidArgument if `names` has another size.
  std::string to_newick(const std::optional<std::vector<std::string>>& names = {}) const;

  /// The number of leaves.
  std::size_t n_leaves() const { return heights.size() + 1; }

  /// @return The leaves from left to right in a drawing without crossings, (n_leaves,).
  std::vector<std::int64_t> leaf_order() const;

  /// Extracts flat clusters by undoing the last n_clusters - 1 merges.
  /// @param n_clusters From 1 to n_leaves - n_unresolved.
  /// @return The cluster of each leaf, (n_leaves,), numbered in order of first occurrence.
  /// @throws InvalidArgument if `n_clusters` is out of range.
  std::vector<std::int64_t> cut(std::int64_t n_clusters) const;

  /// @param height The height of a cut.
  /// @return The number of clusters before the first merge above `height`.
  /// @throws InvalidArgument if `height` is NaN, or below an unresolved merge.
  std::int64_t n_clusters_at(double height) const;

  /// @return The number of clusters of a cut at the largest height increase between consecutive
  ///     merges. Ties go to the fewest clusters.
  std::int64_t suggest_k() const;

  /// Computes the agglomerative or divisive coefficient (Kaufman and Rousseeuw 1990).
  /// @return The mean over the leaves of 1 - (height of the leaf's first merge) / (maximum height),
  ///     or 0 if all heights are 0.
  /// @throws InvalidArgument if there are unresolved merges.
  double coefficient() const;

  /// Computes the cophenetic correlation (Sokal and Rohlf 1962) in quadratic time and linear
  /// memory.
  /// @param x Samples (n_leaves, n_features), or precomputed distances (n_leaves, n_leaves).
  /// @param distance The metric between samples.
  /// @param execution Threads, cancellation and progress.
  /// @return Pearson's r, over all pairs of leaves, between their distance and the height of their
  ///     lowest common ancestor.
  /// @throws InvalidArgument for invalid input, unresolved merges, or constant distances or
  ///     heights.
  double cophenetic_correlation(const MatrixView& x, const Distance& distance = {},
                                const Execution& execution = {}) const;
  /// The same for a `condensed` distance matrix, (n_leaves * (n_leaves - 1) / 2,).
  double cophenetic_correlation(Span<double> condensed, const Execution& execution = {}) const;

  /// @throws InvalidArgument if the fields do not describe a binary tree with valid heights.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("children", self.children);
    visit("heights", self.heights);
    visit("n_unresolved", self.n_unresolved);
  }
};

}  // namespace mlx::classic
