#include "mlx/classic/dendrogram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/checks.hpp"
#include "data/labels.hpp"
#include "graph/merges.hpp"

namespace mlx::classic {

Dendrogram Dendrogram::from_linkage(const MatrixView& linkage) {
  base::check_argument(linkage.cols() == 4, "the linkage matrix must have 4 columns, got ",
                       linkage.cols());
  Dendrogram dendrogram;
  for (std::size_t i = 0; i < linkage.rows(); ++i) {
    for (const double node : {linkage(i, 0), linkage(i, 1)}) {
      base::check_argument(node >= 0 && node < 0x1p53 && node == std::floor(node),
                           "a node index in the linkage matrix must be an integer from 0 to ",
                           "2^53 - 1, got ", node, " at row ", i);
      dendrogram.children.push_back(static_cast<std::int64_t>(node));
    }
    dendrogram.heights.push_back(linkage(i, 2));
  }
  dendrogram.validate();
  return dendrogram;
}

Matrix Dendrogram::to_linkage() const {
  const base::Buffer<std::size_t> subtree_sizes = graph::compute_subtree_sizes(*this);
  MatrixBuilder linkage(DType::float64, heights.size(), 4);
  auto* out = linkage.mutable_data<double>();
  for (std::size_t i = 0; i < heights.size(); ++i) {
    *out++ = double(children[2 * i]);
    *out++ = double(children[2 * i + 1]);
    *out++ = heights[i];
    *out++ = double(subtree_sizes[n_leaves() + i]);
  }
  return linkage;
}

std::vector<std::int64_t> Dendrogram::leaf_order() const {
  const base::Buffer<std::size_t> offsets = graph::compute_leaf_offsets(*this);
  std::vector<std::int64_t> order(n_leaves());
  for (std::size_t leaf = 0; leaf < order.size(); ++leaf)
    order[offsets[leaf]] = static_cast<std::int64_t>(leaf);
  return order;
}

std::vector<std::int64_t> Dendrogram::cut(std::int64_t n_clusters) const {
  const auto n = static_cast<std::int64_t>(n_leaves());
  base::check_argument(n_clusters >= 1 && n_clusters <= n, "n_clusters must be from 1 to ", n,
                       ", got ", n_clusters);
  base::check_argument(n_clusters <= n - n_unresolved, "splitting stopped at ", n - n_unresolved,
                       " clusters, so n_clusters=", n_clusters,
                       " requires a fit with compute_full_tree=True");
  // Propagate the root of each cluster down to its leaves.
  const std::int64_t n_merges = n - n_clusters;
  std::vector<std::int64_t> roots(n + n_merges);
  std::iota(roots.begin(), roots.end(), 0);
  for (std::int64_t i = n_merges; i-- > 0;)
    roots[children[2 * i]] = roots[children[2 * i + 1]] = roots[n + i];
  std::vector<std::int64_t> labels(roots.begin(), roots.begin() + n);
  data::relabel_by_first_occurrence(labels, roots.size());
  return labels;
}

std::int64_t Dendrogram::n_clusters_at(double height) const {
  base::check_argument(!std::isnan(height), "height must be a number, got NaN");
  const auto first_above = std::find_if(heights.begin(), heights.end(),
                                        [&](double merge_height) { return merge_height > height; });
  base::check_argument(first_above - heights.begin() >= n_unresolved,
                       "splitting stopped above height=", height,
                       ", so this cut requires a fit with compute_full_tree=True");
  return 1 + (heights.end() - first_above);
}

std::int64_t Dendrogram::suggest_k() const {
  // A cut must keep the unresolved merges, and at least one merge.
  const auto min_merges = static_cast<std::size_t>(std::max<std::int64_t>(n_unresolved, 1));
  std::size_t best_k = 1;
  double max_height = 0, max_increase = 0;
  for (std::size_t i = 0; i < heights.size(); ++i) {
    const double increase = heights[i] - max_height;
    if (i >= min_merges && increase > 0 && increase >= max_increase) {
      max_increase = increase;
      best_k = n_leaves() - i;
    }
    max_height = std::max(max_height, heights[i]);
  }
  return static_cast<std::int64_t>(best_k);
}

double Dendrogram::coefficient() const {
  graph::check_fully_resolved(*this, "the coefficient");
  const double max_height = graph::compute_max_height(*this);
  if (max_height == 0) return 0;
  double sum = 0;
  for (std::size_t i = 0; i < children.size(); ++i) {
    // children[i] belongs to merge i / 2. Only the leaves contribute to the mean.
    if (static_cast<std::size_t>(children[i]) < n_leaves()) sum += 1 - heights[i / 2] / max_height;
  }
  return sum / double(n_leaves());
}

void Dendrogram::validate() const {
  base::check_argument(children.size() == 2 * heights.size(),
                       "children must have 2 * n_merges = ", 2 * heights.size(), " entries, got ",
                       children.size());
  base::check_argument(
      n_unresolved >= 0 && static_cast<std::size_t>(n_unresolved) <= heights.size(),
      "n_unresolved must be from 0 to n_merges=", heights.size(), ", got ", n_unresolved);
  for (const double height : heights) base::check_finite_at_least("a merge height", height, 0);
  std::vector<bool> has_parent(children.size());
  for (std::size_t i = 0; i < children.size(); ++i) {
    const auto node = static_cast<std::size_t>(children[i]);
    base::check_argument(node < n_leaves() + i / 2 && !has_parent[node], "the children of merge ",
                         i / 2, " must be existing nodes that have not been merged, got node ",
                         children[i]);
    has_parent[node] = true;
  }
}

}  // namespace mlx::classic
