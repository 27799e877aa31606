#include "algorithms/tree/out_of_bag.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "algorithms/tree/bootstrap.hpp"
#include "algorithms/tree/random_streams.hpp"
#include "algorithms/tree/traversal.hpp"
#include "algorithms/tree/voting.hpp"
#include "base/tie_breaking.hpp"
#include "parallel/reduce.hpp"

namespace mlx::classic::tree {
namespace {

/// Whether a tree did not draw a row, of shape (n_trees, n_samples).
using OobMasks = std::vector<std::vector<bool>>;

OobMasks compute_oob_masks(parallel::Executor& executor, const ForestModel& forest) {
  const BootstrapSampler sampler(forest);
  OobMasks is_oob(forest.n_trees());
  const parallel::ChunkSchedule schedule(forest.n_trees(),
                                         /*iteration_ns=*/5 * double(forest.n_samples),
                                         /*max_grain=*/1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const Execution nested_execution = executor.make_nested_execution(task);
    parallel::Executor serial_executor(nested_execution);
    for (const std::uint32_t count : sampler.draw_counts(serial_executor, task.index))
      is_oob[task.index].push_back(count == 0);
  });
  return is_oob;
}

/// Sets forest.oob_decision_function and forest.oob_score.
void compute_oob_score(parallel::Executor& executor, MatrixView x, Span<std::int32_t> y,
                       const data::SampleWeights& weights, const OobMasks& is_oob,
                       ForestModel& forest) {
  const std::size_t k = forest.n_classes();
  MatrixBuilder probabilities(DType::float64, x.rows(), k);
  std::vector<std::int32_t> predictions(x.rows(), -1);  // -1 if every tree drew the row.
  const parallel::ChunkSchedule schedule = make_traversal_schedule(executor, forest, x);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    double* votes = probabilities.mutable_data<double>() + chunk.begin * k;
    std::fill_n(votes, chunk.size() * k, 0.0);
    std::vector<std::size_t> voter_counts(chunk.size());
    const auto add_votes = [&](std::size_t row, std::size_t, std::size_t leaf_edge) {
      add_leaf_votes(forest, leaf_edge, votes + row * k);
      ++voter_counts[row];
    };
    BatchTreeTraversal traversal(executor, forest, x, chunk);
    for (std::size_t tree_index = 0; tree_index < forest.n_trees(); ++tree_index) {
      traversal.active_rows.resize(chunk.size());
      std::size_t n_active = 0;
      for (std::uint32_t i = 0; i < chunk.size(); ++i) {
        traversal.active_rows[n_active] = i;
        n_active += static_cast<std::size_t>(is_oob[tree_index][chunk.begin + i]);
      }
      traversal.active_rows.resize(n_active);
      traversal.for_each_leaf(tree_index, tree_index + 1, add_votes);
    }
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      if (voter_counts[i] == 0) continue;
      predictions[chunk.begin + i] = find_winning_class(forest, votes + i * k);
      normalize_votes(forest, votes + i * k, voter_counts[i]);
    }
  });
  forest.oob_decision_function = std::move(probabilities);
  double correct_weight = 0, scored_weight = 0;
  for (std::size_t row = 0; row < x.rows(); ++row) {
    correct_weight += predictions[row] == y[row] ? weights[row] : 0;
    scored_weight += predictions[row] >= 0 ? weights[row] : 0;
  }
  forest.oob_score = scored_weight > 0 ? correct_weight / scored_weight : 0;
}

/// A leaf's entries are in tie_break_order, so the first maximum is its class.
std::int32_t predict_leaf_class(const TreeEnsemble& trees, std::size_t leaf_edge) {
  const std::size_t leaf = get_leaf_index(trees, leaf_edge);
  const std::size_t begin = trees.leaf_indptr[leaf], end = trees.leaf_indptr[leaf + 1];
  return trees
      .leaf_classes[begin + base::find_argmax(&trees.leaf_class_weights[begin], end - begin)];
}

/// Adds to losses[j] the accuracy that one tree loses when feature j is permuted among `oob_rows`.
/// A row's path changes only from the first split where the permuted value takes the other edge, so
/// only those alternative paths are traversed.
void add_permutation_losses(parallel::Executor& executor, const ForestModel& forest,
                            std::size_t tree_index, MatrixView x, Span<std::int32_t> y,
                            const data::SampleWeights& weights,
                            const std::vector<std::size_t>& oob_rows,
                            parallel::SumAccumulator& losses) {
  std::vector<std::size_t> permuted_rows = oob_rows;
  base::Random(forest.seeds[tree_index]).make_substream(kPermutationStream).shuffle(permuted_rows);
  double total_weight = 0;
  for (const std::size_t row : oob_rows) total_weight += weights[row];
  // For each feature, the last row whose path it changed.
  std::vector<std::size_t> last_diverged_rows(x.cols(), x.rows());
  // The features that change the current row's path, and whether the prediction is then correct.
  std::vector<std::pair<std::size_t, bool>> alternative_outcomes;
  for (std::size_t i = 0; i < oob_rows.size(); ++i) {
    const std::size_t row = oob_rows[i], permuted_row = permuted_rows[i];
    alternative_outcomes.clear();
    const auto visit_split = [&](std::size_t split) {
      const std::size_t feature = get_condition(forest, split).feature();
      const std::size_t permuted_edge = select_edge(forest, split, x(permuted_row, feature));
      if (permuted_edge != select_edge(forest, split, x(row, feature)) &&
          std::exchange(last_diverged_rows[feature], row) != row) {
        const std::size_t alternative_leaf_edge =
            find_leaf_edge(forest, permuted_edge, [&](std::size_t descendant) {
              const std::size_t column = get_condition(forest, descendant).feature();
              return x(column == feature ? permuted_row : row, column);
            });
        alternative_outcomes.emplace_back(
            feature, predict_leaf_class(forest, alternative_leaf_edge) == y[row]);
      }
      return x(row, feature);
    };
    const std::size_t leaf_edge =
        find_leaf_edge(forest, get_root_edge(forest, tree_index), visit_split);
    const bool is_correct = predict_leaf_class(forest, leaf_edge) == y[row];
    for (const auto& [feature, is_permuted_correct] : alternative_outcomes)
      losses[feature] +=
          (double(is_correct) - double(is_permuted_correct)) * weights[row] / total_weight;
    if (i % 1024 == 0) executor.check_cancellation();
  }
}

std::vector<double> compute_oob_importances(parallel::Executor& executor, MatrixView x,
                                            Span<std::int32_t> y,
                                            const data::SampleWeights& weights,
                                            const OobMasks& is_oob, const ForestModel& forest) {
  const parallel::ChunkSchedule schedule(forest.n_trees(), /*iteration_ns=*/100 * double(x.rows()),
                                         /*max_grain=*/1);
  const parallel::SumAccumulator losses = parallel::parallel_reduce(
      executor, schedule, parallel::SumAccumulator(x.cols()),
      [&](const parallel::Chunk& task, parallel::SumAccumulator& task_losses) {
        std::vector<std::size_t> oob_rows;
        for (std::size_t row = 0; row < x.rows(); ++row) {
          if (is_oob[task.index][row] && weights[row] > 0) oob_rows.push_back(row);
        }
        const Execution nested_execution = executor.make_nested_execution(task);
        parallel::Executor serial_executor(nested_execution);
        add_permutation_losses(serial_executor, forest, task.index, x, y, weights, oob_rows,
                               task_losses);
      });
  std::vector<double> importances(losses.begin(), losses.end());
  for (double& importance : importances) importance /= double(forest.n_trees());
  return importances;
}

}  // namespace

void compute_oob_estimates(parallel::Executor& executor, MatrixView x, Span<std::int32_t> y,
                           const data::SampleWeights& weights, const ForestOptions& options,
                           ForestModel& forest) {
  if (!options.oob_score && !options.oob_importance) return;
  const OobMasks is_oob = compute_oob_masks(executor, forest);
  if (options.oob_score) compute_oob_score(executor, x, y, weights, is_oob, forest);
  if (options.oob_importance)
    forest.oob_importances = compute_oob_importances(executor, x, y, weights, is_oob, forest);
}

}  // namespace mlx::classic::tree
