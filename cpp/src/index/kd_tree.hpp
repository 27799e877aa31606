// A kd-tree (Bentley 1975) with tight bounding boxes. It permutes the points so that each node
// covers a contiguous range. A point's row in the input is its *point ID*, and its position in the
// permutation is its *tree index*.
//
// A node splits the dimension of maximum variance at its mean, which takes one pass and tends to
// fall between clusters.
#pragma once

#include <cstddef>
#include <vector>

#include "base/buffer.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::index {

class KdTree {
 public:
  /// Node 0 is the root, and children have higher IDs than their parents.
  struct Node {
    std::size_t begin, end;      ///< The range of tree indices.
    std::size_t left_child = 0;  ///< 0 in a leaf. The right child is left_child + 1.
    std::size_t parent = 0;
    std::size_t min_point_id = 0;
    std::size_t split_dim = 0;
    double split_value = 0;  ///< Points with a lower coordinate are in the left child.

    bool is_leaf() const { return left_child == 0; }
    std::size_t size() const { return end - begin; }
    bool contains(std::size_t tree_index) const { return tree_index >= begin && tree_index < end; }
  };

  /// Indexes the rows of `points`. Bounding boxes are extended by `margin` on each side. A NaN
  /// coordinate goes to the right child, and makes its boxes unbounded in that dimension.
  KdTree(parallel::Executor& executor, MatrixView points, std::size_t max_leaf_size, double margin);

  std::size_t n_nodes() const { return nodes_.size(); }
  const Node& operator[](std::size_t node) const { return nodes_[node]; }
  /// The minimum corner, followed by the maximum corner.
  const double* bounding_box(std::size_t node) const { return &boxes_[2 * n_dims_ * node]; }
  /// The node IDs of the leaves, from left to right.
  const std::vector<std::size_t>& leaves() const { return leaves_; }
  /// The point ID at each tree index. They ascend within a leaf.
  const base::Buffer<std::size_t>& point_ids() const { return point_ids_; }

  /// Returns the tree index of each point ID.
  std::vector<std::size_t> compute_tree_indices() const;

  /// Writes to `leaves` the leaf that the splits select for each point. The points descend in
  /// lockstep, so that their cache misses overlap.
  void find_leaves(const double* const* points, std::size_t n_points, std::size_t* leaves) const;

  /// Returns the smallest node that contains `tree_index` and has at least `min_size` points, or
  /// the root if there is none. It starts from `hint_node`, which must be the root or have at
  /// least `min_size` points.
  std::size_t find_enclosing_node(std::size_t tree_index, std::size_t min_size,
                                  std::size_t hint_node) const;

  /// Sets values[node] to reduce_leaf(Node) in a leaf, and otherwise to combine(left value, right
  /// value).
  template <class Values, class ReduceLeaf, class Combine>
  void reduce_bottom_up(parallel::Executor& executor, Values& values, const ReduceLeaf& reduce_leaf,
                        const Combine& combine) const {
    values.resize(n_nodes());
    executor.for_each_chunk(make_leaf_schedule(/*point_ns=*/1), [&](const parallel::Chunk& chunk) {
      for (std::size_t i = chunk.begin; i < chunk.end; ++i)
        values[leaves_[i]] = reduce_leaf(nodes_[leaves_[i]]);
    });
    for (std::size_t node = n_nodes(); node-- > 0;) {
      const std::size_t left = nodes_[node].left_child;
      if (!nodes_[node].is_leaf()) values[node] = combine(values[left], values[left + 1]);
    }
  }

  /// Returns the schedule of a loop over leaves() that costs `point_ns` per point.
  parallel::ChunkSchedule make_leaf_schedule(double point_ns) const {
    return {leaves_.size(), point_ns * double(point_ids_.size()) / double(leaves_.size()),
            /*max_grain=*/128};
  }

 private:
  template <class T>
  void build_nodes(parallel::Executor& executor, MatrixView points, std::size_t max_leaf_size);
  void collect_leaves();
  template <class T>
  void compute_bounding_boxes(parallel::Executor& executor, MatrixView points, double margin);

  std::size_t n_dims_;
  base::Buffer<Node> nodes_;
  std::vector<std::size_t> leaves_;
  base::Buffer<std::size_t> point_ids_;
  base::Buffer<double> boxes_;
};

}  // namespace mlx::classic::index
