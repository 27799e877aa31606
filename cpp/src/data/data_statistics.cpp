#include "data/data_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/dense_matrix.hpp"
#include "data/row_reader.hpp"
#include "data/sparse.hpp"
#include "data/sparse_row.hpp"
#include "data/validation.hpp"
#include "simd/distance.hpp"
#include "simd/statistics.hpp"
#include "simd/types.hpp"

namespace mlx::classic::data {
namespace {

/// The statistics of no rows.
constexpr simd::ValueStatistics kEmptyStatistics{/*max_abs=*/0, /*min_nonzero_abs=*/base::kInfinity,
                                                 /*max_deviation=*/0, /*sum_squares=*/0};

/// Returns the statistics of the rows of `chunk`, and adds their weighted sum to `column_sums`.
/// Both are relative to `origin`.
simd::ValueStatistics accumulate_dense_chunk(RowReader& reader, const RowSource& source,
                                             const SampleWeights& weights,
                                             const parallel::Chunk& chunk, const double* origin,
                                             double* column_sums) {
  simd::ValueStatistics statistics = kEmptyStatistics;
  reader.for_each_block(
      source, chunk, [&](simd::RowPointers rows, std::size_t offset, std::size_t row_count) {
        double block_weights[RowReader::kMaxBlockRows];
        for (std::size_t i = 0; i < row_count; ++i)
          block_weights[i] = weights.scaled(chunk.begin + offset + i);
        simd::get_statistics_kernels().update_value_statistics(
            rows, block_weights, row_count, source.n_dims(), origin, column_sums, statistics);
      });
  return statistics;
}

/// As accumulate_dense_chunk, but relative to zero, since sparse data has no large offset.
simd::ValueStatistics accumulate_sparse_chunk(const RowSource& source, const SampleWeights& weights,
                                              const parallel::Chunk& chunk, double* column_sums) {
  simd::ValueStatistics statistics = kEmptyStatistics;
  SparseRow entries;
  for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
    entries.read(source, row);
    const double weight = weights.scaled(row);
    statistics.sum_squares += weight * entries.compute_squared_norm();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const double magnitude = std::abs(entries.values()[i]);
      column_sums[entries.columns()[i]] += weight * entries.values()[i];
      statistics.max_abs = std::max(statistics.max_abs, magnitude);
      statistics.min_nonzero_abs = magnitude > 0 ? std::min(statistics.min_nonzero_abs, magnitude)
                                                 : statistics.min_nonzero_abs;
    }
  }
  statistics.max_deviation = statistics.max_abs;
  return statistics;
}

simd::ValueStatistics merge_statistics(const simd::ValueStatistics& a,
                                       const simd::ValueStatistics& b) {
  return {std::max(a.max_abs, b.max_abs), std::min(a.min_nonzero_abs, b.min_nonzero_abs),
          std::max(a.max_deviation, b.max_deviation), a.sum_squares + b.sum_squares};
}

parallel::ChunkSchedule make_statistics_schedule(const RowSource& source) {
  const double row_nnz = get_mean_row_nnz(source.matrix());
  parallel::ChunkSchedule schedule = source.make_schedule(/*work_ns=*/3 + 0.3 * row_nnz);
  // Each chunk has dense column sums, so it needs enough sparse entries to amortize them.
  if (source.is_sparse()) {
    schedule.grain =
        std::max(schedule.grain, std::size_t(8 * double(source.n_dims()) / (1 + row_nnz)));
  }
  return schedule;
}

/// Counts the rows of `chunk` whose L1 norm is NaN or exceeds n_dims * kMaxAbsValue. `zero_rows`
/// holds RowReader::kMaxBlockRows pointers to a row of zeros.
double count_invalid_dense_rows(const RowSource& source, const parallel::Chunk& chunk,
                                simd::RowPointers zero_rows) {
  const std::size_t n_dims = source.n_dims();
  double norms[RowReader::kMaxBlockRows], invalid_count = 0;
  RowReader().for_each_block(
      source, chunk, [&](simd::RowPointers rows, std::size_t /*offset*/, std::size_t row_count) {
        simd::get_distance_kernels().compute_distances({simd::Norm::l1, /*p=*/1, n_dims}, rows,
                                                       zero_rows, row_count, norms);
        for (std::size_t i = 0; i < row_count; ++i)
          invalid_count += norms[i] <= kMaxAbsValue * double(n_dims) ? 0 : 1;
      });
  return invalid_count;
}

/// Counts the rows of `chunk` with a value that is not finite or, unless the rows are normalized,
/// that exceeds kMaxAbsValue.
double count_invalid_sparse_rows(const RowSource& source, const parallel::Chunk& chunk) {
  const double max_abs = source.format().is_normalized ? base::kInfinity : kMaxAbsValue;
  double invalid_count = 0;
  for (std::size_t row = chunk.begin; row < chunk.end; ++row)
    invalid_count += is_bounded_row(source.matrix(), source.get_matrix_row(row), max_abs) ? 0 : 1;
  return invalid_count;
}

}  // namespace

DataStatistics compute_data_statistics(parallel::Executor& executor, const RowSource& source,
                                       const SampleWeights& weights, const char* name) {
  const std::size_t n_dims = source.n_dims();
  // Budgets 8 doubles per feature.
  base::check_memory_limit(64 * double(n_dims), "the per-feature working memory",
                           "use fewer features");
  // Sums are relative to a sample of positive weight, so that a common offset cancels exactly.
  const DenseMatrix origin =
      source.to_dense(IndexView::range(weights.max_weight_row(), /*size=*/1));
  const parallel::ChunkSchedule schedule = make_statistics_schedule(source);
  std::vector<simd::ValueStatistics> chunk_statistics(schedule.n_chunks());
  DenseMatrix chunk_sums(schedule.n_chunks(), n_dims);
  parallel::PerWorker<RowReader> readers(executor);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    DenseMatrix sums(1, n_dims);  // local, to prevent false sharing
    chunk_statistics[chunk.index] =
        source.is_sparse()
            ? accumulate_sparse_chunk(source, weights, chunk, sums[0])
            : accumulate_dense_chunk(readers[chunk], source, weights, chunk, origin[0], sums[0]);
    chunk_sums.set_row(chunk.index, sums[0]);
  });

  simd::ValueStatistics total = kEmptyStatistics;
  for (const simd::ValueStatistics& statistics : chunk_statistics)
    total = merge_statistics(total, statistics);
  double* column_sums = chunk_sums[0];
  for (std::size_t i = 1; i < chunk_sums.rows(); ++i) {
    for (std::size_t j = 0; j < n_dims; ++j) column_sums[j] += chunk_sums[i][j];
  }
  if (!std::isfinite(total.sum_squares) || total.max_abs > kMaxAbsValue)
    throw_out_of_range(executor, source.matrix(), name);
  base::check_argument(
      total.max_deviation == 0 || total.max_deviation >= kMinSpread, "the rows of ", name,
      " differ by at most ", total.max_deviation,
      ", which is too small for its square to fit in float64; rescale it to above ", kMinSpread);

  const double total_weight = weights.total() * weights.scale();
  double total_variance = total.sum_squares / total_weight;
  for (std::size_t j = 0; j < n_dims; ++j) {
    const double mean = column_sums[j] / total_weight;
    total_variance -= mean * mean;
  }
  return {total.max_abs, total.min_nonzero_abs,
          std::max(total_variance, 0.0) / double(source.matrix().cols())};
}

void check_query_rows(parallel::Executor& executor, const RowSource& source) {
  const DenseMatrix zeros(1, source.n_dims());
  const double* zero_rows[RowReader::kMaxBlockRows];
  std::fill_n(zero_rows, RowReader::kMaxBlockRows, zeros[0]);
  const double invalid_count =
      executor.parallel_sum(source.make_schedule(/*work_ns=*/2), [&](const parallel::Chunk& chunk) {
        return source.is_sparse() ? count_invalid_sparse_rows(source, chunk)
                                  : count_invalid_dense_rows(source, chunk, zero_rows);
      });
  if (invalid_count > 0) throw_out_of_range(executor, source.matrix());
}

}  // namespace mlx::classic::data
