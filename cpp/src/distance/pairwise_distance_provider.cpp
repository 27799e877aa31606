#include "distance/pairwise_distance_provider.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/validation.hpp"
#include "simd/medoids.hpp"

namespace mlx::classic::distance {
namespace {

void check_condensed_distances(parallel::Executor& executor, Span<double> condensed) {
  const auto is_invalid = [](double distance) {
    return !(distance >= 0 && distance <= data::kMaxAbsValue);
  };
  const double n_invalid_chunks = executor.parallel_sum(
      parallel::ChunkSchedule(condensed.size(), /*iteration_ns=*/0.5, /*max_grain=*/1 << 16),
      [&](const parallel::Chunk& chunk) {
        double any_invalid = 0;  // A double and no early exit, so that the loop vectorizes.
        for (std::size_t i = chunk.begin; i < chunk.end; ++i)
          any_invalid = is_invalid(condensed[i]) ? 1 : any_invalid;
        return any_invalid;
      });
  if (n_invalid_chunks == 0) return;
  const double* invalid = std::find_if(condensed.begin(), condensed.end(), is_invalid);
  base::throw_error("condensed distances must be in [0, ", data::kMaxAbsValue, "], but entry ",
                    invalid - condensed.begin(), " is ", *invalid);
}

}  // namespace

PairwiseDistanceProvider::PairwiseDistanceProvider(parallel::Executor& executor,
                                                   const MetricRows& rows,
                                                   AsymmetryPolicy asymmetry)
    : source_(Source::computed),
      n_points_(rows.size()),
      space_(&rows.space()),
      storage_rows_(n_points_) {
  for (std::size_t i = 0; i < n_points_; ++i) storage_rows_[i] = rows.get_matrix_row(i);
  if (space_->metric() == Metric::precomputed) {
    matrix_ = Matrix::wrap(rows.matrix(), /*owner=*/nullptr);
    source_ = asymmetry == AsymmetryPolicy::use_query_row || is_matrix_symmetric(executor)
                  ? Source::matrix
                  : Source::symmetrized_matrix;
  } else {
    points_ = rows.to_dense(executor);
    if (has_undefined_distances(space_->metric())) input_rows_ = storage_rows_;
    std::iota(storage_rows_.begin(), storage_rows_.end(), 0);
  }
}

PairwiseDistanceProvider::PairwiseDistanceProvider(parallel::Executor& executor,
                                                   Span<double> condensed)
    : source_(Source::condensed),
      // For n * (n - 1) / 2 entries, the root of twice their count is in [n - 1, n).
      n_points_(static_cast<std::size_t>(std::sqrt(2 * double(condensed.size()))) + 1),
      condensed_(condensed),
      storage_rows_(n_points_) {
  base::check_argument(
      n_points_ * (n_points_ - 1) / 2 == condensed.size(),
      "a condensed distance vector must have n * (n - 1) / 2 entries for n samples, but got ",
      condensed.size());
  check_condensed_distances(executor, condensed);
  std::iota(storage_rows_.begin(), storage_rows_.end(), 0);
  // Row i starts at i * (2 n - i - 1) / 2 with column i + 1, so its offset is that start minus that
  // column. The offset of row 0 is -1, which wraps around.
  for (const std::size_t row : storage_rows_)
    condensed_offsets_.push_back(row * (2 * n_points_ - row - 3) / 2 - 1);
}

bool PairwiseDistanceProvider::is_matrix_symmetric(parallel::Executor& executor) const {
  constexpr std::size_t kTileSize = 32;
  const parallel::ChunkSchedule schedule(n_points_, double(n_points_), kTileSize);
  const double n_asymmetric_chunks =
      executor.parallel_sum(schedule, [&](const parallel::Chunk& rows) {
        bool is_asymmetric = false;
        for (std::size_t first = 0; first < rows.end && !is_asymmetric; first += kTileSize) {
          for (std::size_t i = rows.begin; i < rows.end; ++i) {
            for (std::size_t j = first; j < std::min(i, first + kTileSize); ++j) {
              is_asymmetric |= matrix_(storage_rows_[i], storage_rows_[j]) !=
                               matrix_(storage_rows_[j], storage_rows_[i]);
            }
          }
        }
        return double(is_asymmetric);
      });
  return n_asymmetric_chunks == 0;
}

void PairwiseDistanceProvider::cache_if_faster(parallel::Executor& executor) {
  const std::size_t n = n_points_;
  const double cache_bytes = double(n) * double(n) * sizeof(double);
  // A distance that takes under 3 ns to compute is not worth caching.
  if (source_ != Source::computed || estimate_pair_ns() < 3 ||
      cache_bytes > base::get_system_limits().memory_bytes / 4)
    return;
  MatrixBuilder cache(DType::float64, n, n);
  auto* distances = cache.mutable_data<double>();
  const PackedTargets targets(*this, data::IndexView::range(0, n));
  parallel::PerWorker<base::Buffer<double>> scratch(executor);
  const parallel::ChunkSchedule schedule(
      base::ceil_div(n, kBlockRows), kBlockRows * double(n) * estimate_pair_ns(), /*max_grain=*/1);
  // Each task computes its rows up to the diagonal, and also writes their transpose.
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const std::size_t begin = task.index * kBlockRows, end = std::min(n, begin + kBlockRows);
    for (std::size_t first = 0; first < end; first += kBlockTargets) {
      const std::size_t n_targets = std::min(kBlockTargets, end - first);
      const DistanceBlock block = compute_block(data::IndexView::range(begin, end - begin), targets,
                                                first, first + n_targets, scratch[task]);
      for (std::size_t i = begin; i < end; ++i)
        std::copy_n(block[i - begin], n_targets, distances + i * n + first);
      for (std::size_t j = first; j < std::min(begin, first + n_targets); ++j) {
        for (std::size_t i = begin; i < end; ++i)
          distances[j * n + i] = block[i - begin][j - first];
      }
      executor.check_cancellation(task);
    }
  });
  matrix_ = std::move(cache);
  source_ = Source::matrix;
  points_ = {};
}

PairwiseDistanceProvider::PackedTargets::PackedTargets(const PairwiseDistanceProvider& provider,
                                                       data::IndexView point_ids)
    : storage_rows_(point_ids.size()) {
  for (std::size_t i = 0; i < size(); ++i) storage_rows_[i] = provider.storage_rows_[point_ids[i]];
  if (provider.source_ != Source::computed) return;
  base::Buffer<const double*> points(size());
  for (std::size_t i = 0; i < size(); ++i) points[i] = provider.points_[point_ids[i]];
  panels_ =
      linalg::Float64Panels({points.data(), size(), /*first_col=*/0, provider.points_.cols()});
}

PairwiseDistanceProvider::DistanceBlock PairwiseDistanceProvider::compute_block(
    data::IndexView queries, const PackedTargets& targets, std::size_t begin, std::size_t end,
    base::Buffer<double>& scratch) const {
  const std::size_t n_targets = end - begin;
  const std::size_t stride = base::round_up(n_targets, linalg::get_float64_lane_count());
  const DistanceBlock block{base::ensure_capacity(scratch, queries.size() * stride), stride};
  const auto gather_block = [&](const auto& make_row_accessor) {
    gather_distances(make_row_accessor, queries, targets.storage_rows_.data() + begin, n_targets,
                     block);
  };
  const auto gather_matrix_block = [&](auto type_tag) {
    gather_block([&](std::size_t i) {
      return [row = matrix_.row<decltype(type_tag)>(i)](std::size_t j) { return row[j]; };
    });
  };
  switch (source_) {
    case Source::computed: compute_from_points(queries, targets, begin, n_targets, block); break;
    case Source::matrix:
      matrix_.dtype() == DType::float32 ? gather_matrix_block(float{})
                                        : gather_matrix_block(double{});
      break;
    case Source::symmetrized_matrix:
      gather_block([&](std::size_t i) {
        return [&, i](std::size_t j) { return std::max(matrix_(i, j), matrix_(j, i)); };
      });
      break;
    case Source::condensed:
      gather_block(
          [values = condensed_.data(), offsets = condensed_offsets_.data()](std::size_t i) {
            return [=, row_offset = offsets[i]](std::size_t j) {
              return values[i < j ? row_offset + j : offsets[j] + i];
            };
          });
      break;
  }
  return block;
}

void PairwiseDistanceProvider::compute_from_points(data::IndexView queries,
                                                   const PackedTargets& targets, std::size_t begin,
                                                   std::size_t n_targets,
                                                   DistanceBlock block) const {
  const double* query_points[data::RowReader::kMaxBlockRows] = {};
  for (std::size_t i = 0; i < queries.size(); ++i) query_points[i] = points_[queries[i]];
  const std::size_t* target_rows = targets.storage_rows_.data() + begin;
  kernel_(space_->distance_params(), query_points, queries.size(),
          targets.panels_.panel_data(begin), n_targets, block.data, block.stride);
  if (space_->distance_params().norm == simd::Norm::lp) {
    for (std::size_t i = 0; i < queries.size(); ++i) {
      for (std::size_t j = 0; j < n_targets; ++j)
        space_->check_power_in_range(block[i][j], query_points[i], points_[target_rows[j]]);
    }
  }
  // An undefined distance is simd::kMaxDistance, which would dominate any sum of distances.
  for (std::size_t i = 0; !input_rows_.empty() && i < queries.size(); ++i) {
    const std::size_t j = std::find(block[i], block[i] + n_targets, simd::kMaxDistance) - block[i];
    if (j < n_targets) {
      base::throw_error("metric='", to_string(space_->metric()), "' defines no distance for rows ",
                        input_rows_[queries[i]], " and ", input_rows_[target_rows[j]],
                        ", but this method requires all pairwise distances; try metric='gower'");
    }
  }
  space_->reduced_to_distance(block.data, queries.size() * block.stride);
}

template <class MakeRowAccessor>
void PairwiseDistanceProvider::gather_distances(const MakeRowAccessor& make_row_accessor,
                                                data::IndexView queries,
                                                const std::size_t* target_rows,
                                                std::size_t n_targets, DistanceBlock block) const {
  // The hardware prefetcher cannot follow short reads from many rows.
  constexpr std::size_t kPrefetchRows = 8;
  const bool needs_prefetch = source_ == Source::matrix && n_targets <= simd::kSwapBatchSize;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (needs_prefetch) {
      const char* future_row =
          matrix_.row_bytes(storage_rows_[std::min(queries[i] + kPrefetchRows, n_points_ - 1)]);
      // Prefetches every 8th target, since a cache line holds 8 doubles, and the last target.
      for (std::size_t j = 0; j < n_targets + 7; j += 8) {
        __builtin_prefetch(future_row +
                           target_rows[std::min(j, n_targets - 1)] * get_itemsize(matrix_.dtype()));
      }
    }
    const std::size_t query_row = storage_rows_[queries[i]];
    const auto get_distance = make_row_accessor(query_row);
    double* out = block[i];
    for (std::size_t j = 0; j < n_targets; ++j)
      out[j] = target_rows[j] == query_row ? 0 : get_distance(target_rows[j]);
    std::fill(out + n_targets, block[i + 1], 0.0);
  }
}

}  // namespace mlx::classic::distance
