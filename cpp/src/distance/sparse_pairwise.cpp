#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/checks.hpp"
#include "data/sparse.hpp"
#include "data/validation.hpp"
#include "distance/inverted_index.hpp"
#include "distance/pairwise_fill.hpp"
#include "distance/sparse_block.hpp"
#include "distance/sparse_centers.hpp"
#include "distance/sparse_distance.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {
namespace {

void store_distances(const double* distances, std::size_t count, std::size_t row,
                     std::size_t first_col, MatrixBuilder& result) {
  base::check_argument(
      result.dtype() == DType::float64 ||
          data::is_bounded_row({distances, /*rows=*/1, count}, /*row=*/0, simd::kMaxDistance),
      "a distance from row ", row, " is too large for float32; rescale the input");
  result.set_values(row, first_col, distances, count);
}

/// Computes canonical distances. `pair_ns` is the estimated time for one.
void fill_from_sparse_blocks(parallel::Executor& executor, const MetricRows& x, const MetricRows& y,
                             FilledEntries entries, double pair_ns, MatrixBuilder& result) {
  constexpr std::size_t kBlockSize = SparseBlock::kMaxRows;
  std::vector<SparseBlock> blocks(base::ceil_div(y.size(), kBlockSize));
  executor.parallel_for(
      parallel::ChunkSchedule(
          blocks.size(), /*iteration_ns=*/50 * kBlockSize * data::get_mean_row_nnz(y.matrix())),
      [&](std::size_t b) {
        const std::size_t first = b * kBlockSize;
        blocks[b] = {y, data::IndexView::range(first, std::min(kBlockSize, y.size() - first))};
      });
  const parallel::ChunkSchedule schedule(x.size(), /*iteration_ns=*/50 + double(y.size()) * pair_ns,
                                         /*max_grain=*/32);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    std::vector<data::SparseRow> queries(chunk.size());
    for (std::size_t i = 0; i < chunk.size(); ++i) queries[i].read(x, chunk.begin + i);
    double distances[kBlockSize];
    const std::size_t first_block =
        entries == FilledEntries::upper_triangle ? chunk.begin / kBlockSize : 0;
    for (std::size_t b = first_block; b < blocks.size(); ++b) {
      for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
        blocks[b].compute_distances(queries[row - chunk.begin], distances);
        x.space().reduced_to_distance(distances, blocks[b].size());
        store_distances(distances, blocks[b].size(), row, b * kBlockSize, result);
      }
      if (b % 64 == 63) executor.check_cancellation(chunk);
    }
  });
}

/// Whether all coordinates are integers that are small enough for every sum to be exact.
bool has_exact_sums(const MetricRows& rows) {
  if (rows.space().has_transform()) return false;
  const auto is_integer = [](double value) { return double(std::int64_t(value)) == value; };
  data::SparseRow point;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    point.read(rows, row);
    // With norms of at most 2^50, every intermediate sum is below 2^53, and so exact.
    if (compute_reduced_norm(point, rows.space().distance_params()) > 0x1p50 ||
        !std::all_of(point.values(), point.values() + point.size(), is_integer))
      return false;
  }
  return true;
}

std::size_t compute_max_row_nnz(MatrixView x) {
  if (!x.is_sparse()) return x.cols();
  std::size_t max_nnz = 0;
  for (std::size_t row = 0; row < x.rows(); ++row)
    max_nnz = std::max<std::size_t>(max_nnz, x.row_offset(row + 1) - x.row_offset(row));
  return max_nnz;
}

/// Converts a scanner's estimates to tight upper bounds on the canonical distances. The bounds
/// round to the same float32 as those distances, and equal them if `relative_error` is 0.
class EstimateRefiner {
 public:
  /// An estimate must be within relative_error * get_norm_sum() of the canonical reduced distance.
  EstimateRefiner(const MetricSpace& space, double relative_error, DType dtype)
      : space_(space),
        relative_error_(relative_error),
        underflow_error_(relative_error > 0 ? kUnderflowError : 0),
        max_bound_ratio_(1 + std::max(1e-10, 8 * relative_error)),
        is_float32_(dtype == DType::float32) {}

  /// Writes the distances from the scanner's query to `n_points` points, in the metric's units.
  template <class Scanner>
  void compute_distances(Scanner& scanner, std::size_t n_points, double* distances) const {
    for (std::size_t first = 0; first < n_points; first += kBlockSize)
      compute_block(scanner, first, std::min(kBlockSize, n_points - first), distances + first);
  }

 private:
  static constexpr std::size_t kBlockSize = 128;

  template <class Scanner>
  void compute_block(Scanner& scanner, std::size_t first, std::size_t n_points,
                     double* __restrict upper) const {
    double lower[kBlockSize];
    for (std::size_t j = 0; j < n_points; ++j) {
      const double estimate = scanner.estimate_distance(first + j);
      const double error = relative_error_ * scanner.get_norm_sum(first + j) + underflow_error_;
      lower[j] = std::max(estimate - error, 0.0);
      upper[j] = estimate + error;
    }
    const auto replace_uncertain = [&](const auto& is_uncertain, const auto& compute_exact) {
      double any_uncertain = 0;  // A double and no early exit, so that the loop vectorizes.
      for (std::size_t j = 0; j < n_points; ++j)
        any_uncertain = is_uncertain(j) ? 1 : any_uncertain;
      for (std::size_t j = 0; any_uncertain > 0 && j < n_points; ++j) {
        if (is_uncertain(j)) upper[j] = compute_exact(first + j);
      }
    };
    if (is_float32_ && relative_error_ > 0) {
      space_.reduced_to_distance(lower, n_points);
      space_.reduced_to_distance(upper, n_points);
      replace_uncertain(
          [&](std::size_t j) { return float(lower[j]) != float(upper[j]); },
          [&](std::size_t point_id) {
            return space_.reduced_to_distance(scanner.compute_exact_distance(point_id));
          });
    } else {
      replace_uncertain(
          [&](std::size_t j) { return upper[j] > max_bound_ratio_ * lower[j]; },
          [&](std::size_t point_id) { return scanner.compute_exact_distance(point_id); });
      space_.reduced_to_distance(upper, n_points);
    }
  }

  const MetricSpace& space_;
  double relative_error_, underflow_error_;
  /// In float64, a distance is recomputed if upper / lower exceeds this.
  double max_bound_ratio_;
  bool is_float32_;
};

/// The error of an estimate, relative to the sum of the two norms. For n terms and u = 2^-53, the
/// two norms and the overlap each err by up to (n + 2) u, and the canonical distance by twice that.
/// One bound for all pairs keeps the result symmetric.
double compute_estimate_error(MatrixView x, MatrixView y) {
  return 0x1p-51 * double(compute_max_row_nnz(x) + compute_max_row_nnz(y) + 8);
}

void fill_from_estimates(parallel::Executor& executor, const MetricRows& x, const MetricRows& y,
                         double relative_error, MatrixBuilder& result) {
  const EstimateRefiner refiner(x.space(), relative_error, result.dtype());
  parallel::PerWorker<base::Buffer<double>> buffers(executor);
  const auto fill_row = [&](const parallel::Chunk& chunk, std::size_t row, auto& scanner) {
    double* distances = base::ensure_capacity(buffers[chunk], y.size());
    refiner.compute_distances(scanner, y.size(), distances);
    store_distances(distances, y.size(), row, /*first_col=*/0, result);
  };

  if (!y.is_sparse() && x.space().distance_params().norm == simd::Norm::squared_l2) {
    const data::DenseMatrix y_points = y.to_dense(executor);
    const SparseCenters centers(executor, x, y_points);
    executor.for_each_chunk(centers.make_schedule(), [&](const parallel::Chunk& chunk) {
      centers.for_each_row(chunk,
                           [&](std::size_t row, auto& scanner) { fill_row(chunk, row, scanner); });
    });
    return;
  }
  const InvertedIndex index(executor, y);
  parallel::PerWorker<InvertedIndex::Scanner> scanners(executor);
  const parallel::ChunkSchedule schedule(x.size(), index.query_ns() + 2 * double(y.size()));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t row = chunk.begin; row < chunk.end; ++row) {
      scanners[chunk].set_query(index, x, row);
      fill_row(chunk, row, scanners[chunk]);
    }
  });
}

}  // namespace

// A canonical distance costs one term per entry of either row, but an estimate only one per shared
// column. Estimates that may differ from the canonical result are used only if they are much
// faster.
FilledEntries fill_sparse_distances(parallel::Executor& executor, const MetricRows& x,
                                    const MetricRows& y, bool is_symmetric, MatrixBuilder& result) {
  constexpr double kMinInexactSpeedup = 1.5, kMinInexactSavingNs = 5e6;
  const double x_nnz = data::get_mean_row_nnz(x.matrix());
  const double y_nnz = data::get_mean_row_nnz(y.matrix());
  const auto n_dims = double(x.n_dims()), n_x = double(x.size()), n_y = double(y.size());
  const double block_pair_ns = SparseBlock::estimate_pair_ns(x_nnz, y_nnz);
  // The second term is the time to densify the rows, divided among the pairs.
  const double dense_pair_ns = x.space().estimate_pair_ns() + n_dims * (1 / n_x + 1 / n_y);
  // A symmetric result needs half the pairs, plus the copy across the diagonal.
  const double canonical_ns =
      n_x * n_y * std::min(block_pair_ns, dense_pair_ns) * (is_symmetric ? 0.6 : 1);
  // The time to build the inverted index, plus a constant and the expected shared columns per pair.
  const double estimates_ns =
      5 * (n_dims + n_y * y_nnz) + n_x * n_y * (1.5 + x_nnz * y_nnz / n_dims);

  if (estimates_ns < canonical_ns) {
    const bool is_exact = has_exact_sums(y) && (is_symmetric || has_exact_sums(x));
    const bool allows_upper_bounds =
        x.space().distance_params().norm == simd::Norm::squared_l2 &&
        canonical_ns > kMinInexactSpeedup * estimates_ns + kMinInexactSavingNs;
    if (is_exact || result.dtype() == DType::float32 || allows_upper_bounds) {
      const double relative_error = is_exact ? 0 : compute_estimate_error(x.matrix(), y.matrix());
      fill_from_estimates(executor, x, y, relative_error, result);
      return FilledEntries::all;
    }
  }
  if (dense_pair_ns <= block_pair_ns) return FilledEntries::none;
  const FilledEntries entries = is_symmetric ? FilledEntries::upper_triangle : FilledEntries::all;
  fill_from_sparse_blocks(executor, x, y, entries, block_pair_ns, result);
  return entries;
}

}  // namespace mlx::classic::distance
