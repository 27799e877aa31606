// The methods of TreeEnsemble that take samples.
#include <algorithm>
#include <numeric>
#include <vector>

#include "algorithms/tree/traversal.hpp"
#include "algorithms/tree/voting.hpp"
#include "base/system_limits.hpp"
#include "mlx/classic/tree.hpp"

namespace mlx::classic {
namespace {

/// Whether the top class leads by more votes than `n_remaining_trees` can cast.
bool is_vote_decided(const double* votes, std::size_t n_classes, double n_remaining_trees) {
  double best = 0, second_best = 0;
  for (std::size_t c = 0; c < n_classes; ++c) {
    second_best = std::max(second_best, std::min(best, votes[c]));
    best = std::max(best, votes[c]);
  }
  // 1e-6 is a margin for the rounding error of the sums of votes.
  return best - second_best > n_remaining_trees + 1e-6;
}

/// Whether node indices restart in each tree.
enum class NodeIdScope : std::uint8_t { per_tree, ensemble };

/// The results of compute_node_ids for all trees, indexed by edge.
std::vector<std::int64_t> compute_all_node_ids(const TreeEnsemble& trees, NodeIdScope scope) {
  std::vector<std::int64_t> node_ids;
  node_ids.reserve(trees.packed_splits.size());
  for (std::size_t tree_index = 0; tree_index < trees.n_trees(); ++tree_index) {
    // A tree of n splits, including the sentinel, has 2n - 1 nodes.
    const std::int64_t n_preceding_nodes =
        2 * trees.split_offsets[tree_index] - std::int64_t(tree_index);
    const std::int64_t offset = scope == NodeIdScope::ensemble ? n_preceding_nodes : 0;
    for (const std::int64_t node_id : tree::compute_node_ids(trees, tree_index))
      node_ids.push_back(offset + node_id);
  }
  return node_ids;
}

}  // namespace

std::vector<std::int32_t> TreeEnsemble::predict(const MatrixView& x,
                                                const Execution& execution) const {
  parallel::Executor executor(execution);
  const std::size_t k = n_classes();
  std::vector<std::int32_t> labels(x.rows());
  const parallel::ChunkSchedule schedule = tree::make_traversal_schedule(executor, *this, x);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    tree::BatchTreeTraversal traversal(executor, *this, x, chunk);
    std::vector<double> votes(chunk.size() * k);
    // Early exit: after half of the trees, rows whose vote is decided are removed periodically.
    for (std::size_t begin = 0, end = n_trees() / 2 + 1; begin < n_trees();) {
      traversal.for_each_leaf(begin, end, [&](std::size_t row, std::size_t, std::size_t leaf_edge) {
        tree::add_leaf_votes(*this, leaf_edge, &votes[row * k]);
      });
      if (end == n_trees()) break;
      const auto is_decided = [&](std::size_t row) {
        return is_vote_decided(&votes[row * k], k, double(n_trees() - end));
      };
      std::vector<std::uint32_t>& rows = traversal.active_rows;
      rows.erase(std::remove_if(rows.begin(), rows.end(), is_decided), rows.end());
      begin = end;
      // The next check is after 4 more trees plus 1/32 of the forest.
      end = std::min(n_trees(), end + 4 + n_trees() / 32);
    }
    for (std::size_t i = 0; i < chunk.size(); ++i)
      labels[chunk.begin + i] = tree::find_winning_class(*this, &votes[i * k]);
  });
  return labels;
}

Matrix TreeEnsemble::predict_proba(const MatrixView& x, const Execution& execution) const {
  parallel::Executor executor(execution);
  const std::size_t k = n_classes();
  MatrixBuilder probabilities(DType::float64, x.rows(), k);
  const parallel::ChunkSchedule schedule = tree::make_traversal_schedule(executor, *this, x);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    double* votes = probabilities.mutable_data<double>() + chunk.begin * k;
    std::fill_n(votes, chunk.size() * k, 0.0);
    tree::BatchTreeTraversal(executor, *this, x, chunk)
        .for_each_leaf(0, n_trees(), [&](std::size_t row, std::size_t, std::size_t leaf_edge) {
          tree::add_leaf_votes(*this, leaf_edge, votes + row * k);
        });
    for (std::size_t i = 0; i < chunk.size(); ++i)
      tree::normalize_votes(*this, votes + i * k, n_trees());
  });
  return probabilities;
}

std::vector<std::int64_t> TreeEnsemble::apply(const MatrixView& x,
                                              const Execution& execution) const {
  parallel::Executor executor(execution);
  base::check_memory_limit(8 * double(x.rows()) * double(n_trees()), "the result of apply",
                           "pass fewer rows at a time");
  const std::vector<std::int64_t> node_ids = compute_all_node_ids(*this, NodeIdScope::per_tree);
  std::vector<std::int64_t> leaf_ids = base::make_large_vector<std::int64_t>(x.rows() * n_trees());
  const parallel::ChunkSchedule schedule = tree::make_traversal_schedule(executor, *this, x);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    const auto store_leaf = [&](std::size_t row, std::size_t tree_index, std::size_t leaf_edge) {
      leaf_ids[(chunk.begin + row) * n_trees() + tree_index] = node_ids[leaf_edge];
    };
    tree::BatchTreeTraversal(executor, *this, x, chunk).for_each_leaf(0, n_trees(), store_leaf);
  });
  return leaf_ids;
}

DecisionPaths TreeEnsemble::decision_path(const MatrixView& x, const Execution& execution) const {
  parallel::Executor executor(execution);
  const std::vector<std::int64_t> node_ids = compute_all_node_ids(*this, NodeIdScope::ensemble);
  // By split: the edge that leads to it, and the depth of its children.
  std::vector<std::size_t> incoming_edges(thresholds.size()), child_depths(thresholds.size());
  for (std::size_t edge = 0; edge < packed_splits.size(); ++edge) {
    if (edge % tree::kSplitStride == 0 || !tree::leads_to_split(*this, edge)) continue;
    const std::size_t child = tree::get_child_split(*this, edge);
    incoming_edges[child] = edge;
    child_depths[child] = child_depths[tree::get_parent_split(edge)] + 1;
  }
  const auto get_path_length = [&](std::size_t leaf_edge) {
    return std::int64_t(child_depths[tree::get_parent_split(leaf_edge)]) + 1;
  };

  // The first pass counts the nodes, and the second writes each path from its leaf upward.
  const parallel::ChunkSchedule schedule = tree::make_traversal_schedule(executor, *this, x);
  DecisionPaths paths{std::vector<std::int64_t>(x.rows() + 1), {}};
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    tree::BatchTreeTraversal(executor, *this, x, chunk)
        .for_each_leaf(0, n_trees(), [&](std::size_t row, std::size_t, std::size_t leaf_edge) {
          paths.indptr[chunk.begin + row + 1] += get_path_length(leaf_edge);
        });
  });
  std::partial_sum(paths.indptr.begin(), paths.indptr.end(), paths.indptr.begin());
  // Allows 16 bytes per entry: twice the size of its index.
  base::check_memory_limit(16 * double(paths.indptr.back()), "the result of decision_path",
                           "pass fewer rows at a time");
  paths.indices = base::make_large_vector<std::int64_t>(paths.indptr.back());
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<std::int64_t> write_offsets(&paths.indptr[chunk.begin], &paths.indptr[chunk.end]);
    tree::BatchTreeTraversal(executor, *this, x, chunk)
        .for_each_leaf(0, n_trees(), [&](std::size_t row, std::size_t, std::size_t edge) {
          const std::int64_t path_begin = write_offsets[row];
          write_offsets[row] += get_path_length(edge);
          for (std::int64_t i = write_offsets[row]; i-- > path_begin;) {
            paths.indices[i] = node_ids[edge];
            edge = incoming_edges[tree::get_parent_split(edge)];
          }
        });
  });
  return paths;
}

}  // namespace mlx::classic
