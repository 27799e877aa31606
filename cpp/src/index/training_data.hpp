// Creates, indexes and searches the TrainingData of a model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/checks.hpp"
#include "data/validation.hpp"
#include "index/search_index.hpp"
#include "mlx/classic/training_data.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::index {

/// Validates and indexes all rows of `x`, without a copy. `sample_weight` affects only the metric
/// parameters that are estimated from `x`.
TrainingData index_training_data(
    parallel::Executor& executor, Matrix x, const Distance& distance,
    Span<double> sample_weight = {},
    data::InfinityPolicy infinity_policy = data::InfinityPolicy::error);

/// Validates and borrows all rows of the dense `x`, without building an index.
TrainingData borrow_training_data(parallel::Executor& executor, MatrixView x,
                                  const Distance& distance, Span<double> sample_weight = {});

/// Validates, copies and indexes all rows of `x`, for a model that outlives it.
///
/// Precomputed distances are borrowed instead, or symmetrized if sparse, so the fit must call
/// release_precomputed_matrix before it returns. An infinite distance means that there is no edge.
TrainingData copy_training_data(parallel::Executor& executor, MatrixView x,
                                const Distance& distance);

/// Drops the matrix and index of precomputed distances. Does nothing for any other metric.
void release_precomputed_matrix(TrainingData& training);

/// Copies the rows at the ascending `row_indices`. `training` must retain all samples.
TrainingData copy_training_subset(parallel::Executor& executor, const TrainingData& training,
                                  Span<std::size_t> row_indices);

/// Indexes the rows at the ascending `row_indices`. `training` must retain all samples.
std::shared_ptr<const SearchIndex> build_subset_index(parallel::Executor& executor,
                                                      const TrainingData& training,
                                                      const std::vector<std::size_t>& row_indices);

/// Returns training.index, and builds it first if it is absent or stale. Thread-safe. `training`
/// must retain at least one sample.
std::shared_ptr<const SearchIndex> get_or_build_index(parallel::Executor& executor,
                                                      const TrainingData& training);

/// As get_or_build_index, after checking the number of features of `x`. A malformed model file can
/// declare any number for sparse or precomputed data, and the memory of the index grows with it.
std::shared_ptr<const SearchIndex> get_index_for_queries(parallel::Executor& executor,
                                                         const TrainingData& training,
                                                         MatrixView x);

/// Returns the label of the nearest retained sample for each row of `x`. `labels` has
/// training.n_samples elements. A row with no finite precomputed distance is noise.
std::vector<std::int64_t> predict_nearest_labels(
    parallel::Executor& executor, const TrainingData& training,
    const std::vector<std::int64_t>& labels, MatrixView x,
    data::InfinityPolicy infinity_policy = data::InfinityPolicy::error);

/// Throws InvalidArgument unless `values` has training.n_samples elements.
template <class Values>
void check_one_per_sample(const TrainingData& training, const char* name, const Values& values) {
  base::check_argument(static_cast<std::int64_t>(values.size()) == training.n_samples, name,
                       " must have n_samples = ", training.n_samples, " values, got ",
                       values.size());
}

}  // namespace mlx::classic::index
