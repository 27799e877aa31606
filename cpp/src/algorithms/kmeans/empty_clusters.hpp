// Empty clusters take the rows that are farthest from their centers. A row moves together with its
// duplicates, so that weights act as repetition counts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "algorithms/kmeans/kmeans_problem.hpp"

namespace mlx::classic::kmeans {

/// A selected row. Duplicates share a rank, and ranks first occur in the order 0, 1, 2, ...
struct RankedRow {
  std::size_t row, rank;
};

using RowPredicate = std::function<bool(std::size_t row, const double* point)>;

/// Returns up to `count` distinct rows and all their duplicates, by descending cost and then by
/// index. Skips the rows of cost 0 or weight 0, and those that `is_eligible` rejects if it is set.
std::vector<RankedRow> select_farthest_rows(parallel::Executor& executor,
                                            const data::RowSource& rows,
                                            const data::SampleWeights& weights, Span<double> costs,
                                            std::size_t count,
                                            const RowPredicate& is_eligible = {});

/// Whether `point` and `center` differ by more than rounding error.
bool differs_from_center(const distance::MetricSpace& space, const double* point,
                         const double* center);

/// select_farthest_rows among the rows that differ from their centers. Reassigning any other row
/// would repeat forever.
std::vector<RankedRow> select_reassignable_rows(parallel::Executor& executor,
                                                const KMeansProblem& problem,
                                                const data::DenseMatrix& centers,
                                                const std::vector<std::int32_t>& labels,
                                                Span<double> costs, std::size_t count);

/// Moves the centers of `empty_clusters` onto the farthest rows. Returns the clusters that moved.
std::vector<std::int32_t> relocate_empty_centers(parallel::Executor& executor,
                                                 const KMeansProblem& problem,
                                                 const std::vector<std::int32_t>& labels,
                                                 const std::vector<std::int32_t>& empty_clusters,
                                                 data::DenseMatrix& centers);

/// Relocates centers and relabels the rows until no cluster is empty, or there are too few distinct
/// rows. Before and after, `model` holds the rounded `centers` and the labels for those.
void fill_empty_clusters(parallel::Executor& executor, const KMeansProblem& problem,
                         const distance::QuantizedMatrix& quantized, data::DenseMatrix& centers,
                         KMeansModel& model);

}  // namespace mlx::classic::kmeans
