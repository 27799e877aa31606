#include "index/kd_tree.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "base/tie_breaking.hpp"

namespace mlx::classic::index {
namespace {

// On skewed data a mean split may separate only a few points. Median splits from this depth on
// bound the height of the tree.
constexpr std::size_t kMaxMeanSplitDepth = 48;
// Near the root there are fewer nodes than threads. Above this mean node size, all threads then
// partition each node together.
constexpr std::size_t kParallelPartitionThreshold = 1 << 14;

enum class SplitRule : std::uint8_t { mean, median };

/// Sets the split of `node` to the mean of the dimension of maximum variance, both estimated from
/// every `stride`-th point. `moments` is scratch space.
template <class T>
void choose_mean_split(MatrixView points, const std::size_t* point_ids, std::size_t stride,
                       KdTree::Node& node, std::vector<double>& moments) {
  const std::size_t n_dims = points.cols();
  moments.assign(2 * n_dims, 0.0);
  double* sums = moments.data();
  double* sums_of_squares = sums + n_dims;
  double n_sampled = 0;
  const T* origin = points.row<T>(point_ids[0]);
  for (std::size_t i = 0; i < node.size(); i += stride, ++n_sampled) {
    const T* point = points.row<T>(point_ids[i]);
    for (std::size_t j = 0; j < n_dims; ++j) {
      double difference = double(point[j]) - double(origin[j]);
      difference = std::isnan(difference) ? 0 : difference;
      sums[j] += difference;
      sums_of_squares[j] += difference * difference;
    }
  }
  for (std::size_t j = 0; j < n_dims; ++j) sums_of_squares[j] -= sums[j] * sums[j] / n_sampled;
  node.split_dim = base::find_argmax(sums_of_squares, n_dims);
  node.split_value = origin[node.split_dim] + sums[node.split_dim] / n_sampled;
}

/// Stably partitions `point_ids` by the split of `node`. Returns the size of the left part.
template <class T>
std::size_t partition_points(MatrixView points, const KdTree::Node& node, std::size_t* point_ids,
                             std::size_t n_points, std::size_t* scratch) {
  const std::size_t split_dim = node.split_dim;
  const double split_value = node.split_value;
  std::size_t n_left = 0;
  for (std::size_t i = 0; i < n_points; ++i) {
    const std::size_t point_id = point_ids[i];
    // Writing to both parts avoids an unpredictable branch.
    point_ids[n_left] = scratch[i - n_left] = point_id;
    n_left += static_cast<std::size_t>(points.row<T>(point_id)[split_dim] < split_value);
  }
  std::copy_n(scratch, n_points - n_left, point_ids + n_left);
  return n_left;
}

/// As partition_points, for all points of `node` and with all threads.
template <class T>
std::size_t parallel_partition_points(parallel::Executor& executor, MatrixView points,
                                      const KdTree::Node& node, std::size_t* point_ids,
                                      std::size_t* scratch) {
  const parallel::ChunkSchedule schedule(node.size(), /*iteration_ns=*/2, /*max_grain=*/1 << 13);
  // The size of each chunk's left part, and then their prefix sums.
  std::vector<std::size_t> left_offsets(schedule.n_chunks() + 1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    left_offsets[chunk.index + 1] = partition_points<T>(points, node, point_ids + chunk.begin,
                                                        chunk.size(), scratch + chunk.begin);
    std::copy_n(point_ids + chunk.begin, chunk.size(), scratch + chunk.begin);
  });
  std::partial_sum(left_offsets.begin(), left_offsets.end(), left_offsets.begin());
  const std::size_t n_left = left_offsets.back();
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    const std::size_t left_offset = left_offsets[chunk.index];
    std::size_t* middle = scratch + chunk.begin + (left_offsets[chunk.index + 1] - left_offset);
    std::copy(scratch + chunk.begin, middle, point_ids + left_offset);
    std::copy(middle, scratch + chunk.end, point_ids + n_left + (chunk.begin - left_offset));
  });
  return n_left;
}

/// Chooses the split of `node` and partitions its `point_ids`. Returns the size of the left child.
/// `executor` is null if the caller is already in a parallel loop.
template <class T>
std::size_t split_node(parallel::Executor* executor, MatrixView points, KdTree::Node& node,
                       SplitRule rule, std::size_t* point_ids, std::size_t* scratch,
                       std::vector<double>& moments) {
  const std::size_t n_points = node.size();
  const std::size_t sample_size = std::clamp<std::size_t>(n_points / 8, 12, 128);
  // If the split of a subsample fails to separate the points, retry with all of them.
  for (const std::size_t stride : {base::ceil_div(n_points, sample_size), std::size_t{1}}) {
    choose_mean_split<T>(points, point_ids, stride, node, moments);
    if (rule == SplitRule::median) {
      // fmin maps NaN to infinity.
      const auto get_coordinate = [&](std::size_t point_id) {
        return std::fmin(points.row<T>(point_id)[node.split_dim], base::kInfinity);
      };
      std::copy_n(point_ids, n_points, scratch);
      std::nth_element(scratch, scratch + n_points / 2, scratch + n_points,
                       [&](auto a, auto b) { return get_coordinate(a) < get_coordinate(b); });
      node.split_value = get_coordinate(scratch[n_points / 2]);
    }
    const std::size_t n_left =
        executor != nullptr
            ? parallel_partition_points<T>(*executor, points, node, point_ids, scratch)
            : partition_points<T>(points, node, point_ids, n_points, scratch);
    const std::size_t min_left = rule == SplitRule::median ? n_points / 4 : 1;
    if (n_left >= min_left && n_left < n_points) return n_left;
  }
  // Equal points are split by point ID. The infinite split value sends queries to the left child
  // first, whose lower IDs win ties.
  if (rule == SplitRule::median) std::sort(point_ids, point_ids + n_points);
  node.split_value = base::kInfinity;
  return n_points / 2;
}

}  // namespace

KdTree::KdTree(parallel::Executor& executor, MatrixView points, std::size_t max_leaf_size,
               double margin)
    : n_dims_(points.cols()), nodes_{{0, points.rows()}}, point_ids_(points.rows()) {
  std::iota(point_ids_.begin(), point_ids_.end(), 0);
  const bool is_float32 = points.dtype() == DType::float32;
  is_float32 ? build_nodes<float>(executor, points, max_leaf_size)
             : build_nodes<double>(executor, points, max_leaf_size);
  collect_leaves();
  is_float32 ? compute_bounding_boxes<float>(executor, points, margin)
             : compute_bounding_boxes<double>(executor, points, margin);
}

/// Splits the nodes one level at a time.
template <class T>
void KdTree::build_nodes(parallel::Executor& executor, MatrixView points,
                         std::size_t max_leaf_size) {
  const std::size_t n_points = point_ids_.size();
  base::Buffer<std::size_t> scratch(n_points);
  // An estimate for half-full leaves, with one internal node per leaf.
  nodes_.reserve(4 * n_points / max_leaf_size);
  for (std::size_t level_begin = 0, depth = 0; level_begin < nodes_.size(); ++depth) {
    const std::size_t level_size = nodes_.size() - level_begin;
    std::vector<std::size_t> left_sizes(level_size);  // 0 for a leaf
    const auto split_nodes = [&](parallel::Executor* node_executor, std::size_t begin,
                                 std::size_t end) {
      const SplitRule rule = depth < kMaxMeanSplitDepth ? SplitRule::mean : SplitRule::median;
      std::vector<double> moments;
      for (std::size_t i = begin; i < end; ++i) {
        Node& node = nodes_[level_begin + i];
        node.min_point_id = point_ids_[node.begin];
        if (node.size() <= max_leaf_size) continue;
        left_sizes[i] = split_node<T>(node_executor, points, node, rule, &point_ids_[node.begin],
                                      &scratch[node.begin], moments);
      }
    };
    if (n_points / level_size > kParallelPartitionThreshold && level_size < executor.n_threads()) {
      split_nodes(&executor, 0, level_size);
    } else {
      executor.for_each_chunk(
          parallel::ChunkSchedule(level_size,
                                  /*iteration_ns=*/2 * double(n_points) / double(level_size),
                                  /*max_grain=*/base::ceil_div(level_size, 64)),
          [&](const parallel::Chunk& chunk) {
            split_nodes(/*node_executor=*/nullptr, chunk.begin, chunk.end);
          });
    }
    for (std::size_t i = 0; i < level_size; ++i) {
      if (left_sizes[i] == 0) continue;
      const std::size_t parent = level_begin + i;
      const std::size_t begin = nodes_[parent].begin, end = nodes_[parent].end;
      nodes_[parent].left_child = nodes_.size();
      nodes_.push_back({begin, begin + left_sizes[i], /*left_child=*/0, parent});
      nodes_.push_back({begin + left_sizes[i], end, /*left_child=*/0, parent});
    }
    level_begin += level_size;
  }
}

void KdTree::collect_leaves() {
  for (std::vector<std::size_t> stack{0}; !stack.empty();) {
    const std::size_t node = stack.back(), left = nodes_[node].left_child;
    stack.pop_back();
    if (nodes_[node].is_leaf()) {
      leaves_.push_back(node);
    } else {
      stack.insert(stack.end(), {left + 1, left});
    }
  }
}

template <class T>
void KdTree::compute_bounding_boxes(parallel::Executor& executor, MatrixView points,
                                    double margin) {
  const std::size_t n_dims = n_dims_;
  boxes_.resize(2 * n_dims * n_nodes());
  const auto extend_box = [&](std::size_t node, const auto* min_corner, const auto* max_corner,
                              double padding) {
    double* box = &boxes_[2 * n_dims * node];
    // The inner max and min map NaN to an infinite bound.
    for (std::size_t j = 0; j < n_dims; ++j) {
      box[j] = std::min(box[j], std::max(-base::kInfinity, min_corner[j] - padding));
      box[n_dims + j] =
          std::max(box[n_dims + j], std::min(base::kInfinity, max_corner[j] + padding));
    }
  };
  const parallel::ChunkSchedule schedule = make_leaf_schedule(3 + 0.5 * double(n_dims));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i) {
      const std::size_t leaf = leaves_[i];
      std::fill_n(&boxes_[2 * n_dims * leaf], n_dims, base::kInfinity);
      std::fill_n(&boxes_[2 * n_dims * leaf + n_dims], n_dims, -base::kInfinity);
      for (std::size_t tree_index = nodes_[leaf].begin; tree_index < nodes_[leaf].end;
           ++tree_index) {
        const T* point = points.row<T>(point_ids_[tree_index]);
        extend_box(leaf, point, point, margin);
      }
    }
  });
  for (std::size_t node = n_nodes(); node-- > 0;) {
    if (nodes_[node].is_leaf()) continue;
    const std::size_t left = nodes_[node].left_child;
    std::copy_n(bounding_box(left), 2 * n_dims, &boxes_[2 * n_dims * node]);
    extend_box(node, bounding_box(left + 1), bounding_box(left + 1) + n_dims, /*padding=*/0);
  }
}

std::vector<std::size_t> KdTree::compute_tree_indices() const {
  std::vector<std::size_t> tree_indices(point_ids_.size());
  for (std::size_t i = 0; i < point_ids_.size(); ++i) tree_indices[point_ids_[i]] = i;
  return tree_indices;
}

void KdTree::find_leaves(const double* const* points, std::size_t n_points,
                         std::size_t* leaves) const {
  std::fill_n(leaves, n_points, 0);
  for (std::size_t any_internal = 1; any_internal != 0;) {
    any_internal = 0;
    for (std::size_t i = 0; i < n_points; ++i) {
      const Node& node = nodes_[leaves[i]];
      const std::size_t child =
          node.left_child +
          static_cast<std::size_t>(!(points[i][node.split_dim] < node.split_value));
      // Branchless: `child` is masked to 0 in a leaf, and otherwise exceeds its parent's ID.
      leaves[i] = std::max(leaves[i], child & -static_cast<std::size_t>(!node.is_leaf()));
      any_internal |= node.left_child;
    }
  }
}

std::size_t KdTree::find_enclosing_node(std::size_t tree_index, std::size_t min_size,
                                        std::size_t hint_node) const {
  std::size_t node = hint_node;
  while (!nodes_[node].contains(tree_index)) node = nodes_[node].parent;
  while (!nodes_[node].is_leaf()) {
    const std::size_t left = nodes_[node].left_child;
    const std::size_t child = left + static_cast<std::size_t>(tree_index >= nodes_[left].end);
    if (nodes_[child].size() < min_size) break;
    node = child;
  }
  return node;
}

}  // namespace mlx::classic::index
