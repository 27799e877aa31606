// Provides the distances among a set of points in blocks, for algorithms that need all pairs.
//
// A block is computed, read from the caller's matrix, or read from a cache. Its distances are in
// the metric's units, and are bitwise equal whether they were cached or not.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/buffer.hpp"
#include "data/dense_matrix.hpp"
#include "data/index_view.hpp"
#include "distance/metric_rows.hpp"
#include "linalg/panels.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {

class PairwiseDistanceProvider {
 public:
  /// Which element of a precomputed matrix D is the distance from query i to target j.
  enum class AsymmetryPolicy : std::uint8_t {
    use_max,        ///< max(D[i][j], D[j][i]).
    use_query_row,  ///< D[i][j].
  };

  /// Point i is row i of `rows`, which must already be validated.
  PairwiseDistanceProvider(parallel::Executor& executor, const MetricRows& rows,
                           AsymmetryPolicy asymmetry = AsymmetryPolicy::use_max);
  /// Validates and borrows a condensed distance matrix: the upper triangle in row-major order.
  PairwiseDistanceProvider(parallel::Executor& executor, Span<double> condensed);

  /// The number of points.
  std::size_t size() const { return n_points_; }
  /// The estimated time for one distance.
  double estimate_pair_ns() const {
    return source_ == Source::computed ? space_->estimate_pair_ns() : 1;
  }

  /// For a caller that requests each pair several times. Caches the whole matrix, if a distance is
  /// slower to compute than to load and the matrix needs at most a quarter of the memory limit.
  void cache_if_faster(parallel::Executor& executor);

  /// For a caller that only sums distances. Selects a faster kernel, whose results may differ from
  /// the canonical distances by rounding.
  void allow_rounding_error() { kernel_ = simd::get_distance_kernels().estimate_distance_matrix; }

  /// The points that form the columns of a block, in the layout that the kernels read.
  class PackedTargets {
   public:
    PackedTargets(const PairwiseDistanceProvider& provider, data::IndexView point_ids);
    std::size_t size() const { return storage_rows_.size(); }

   private:
    friend class PairwiseDistanceProvider;

    linalg::Float64Panels panels_;
    /// See PairwiseDistanceProvider::storage_rows_.
    std::vector<std::size_t> storage_rows_;
  };

  /// block[i][j] is the distance from query i to target j. Rows are padded to whole vectors.
  struct DistanceBlock {
    double* data;
    std::size_t stride;

    double* operator[](std::size_t row) const { return data + row * stride; }
  };

  /// A block shape that fills the kernels' register tile and stays in cache.
  static constexpr std::size_t kBlockRows = 24, kBlockTargets = 256;

  /// The distances from at most data::RowReader::kMaxBlockRows `queries` to the `targets` in
  /// [begin, end). `begin` must be a multiple of simd::kMaxLanes. The result points into `scratch`.
  DistanceBlock compute_block(data::IndexView queries, const PackedTargets& targets,
                              std::size_t begin, std::size_t end,
                              base::Buffer<double>& scratch) const;

  /// Like compute_block, for any number of queries. For each row of each block, calls
  /// visit(index in `queries`, index of the first target, distances, number of targets).
  template <class Visit>
  void for_each_block(data::IndexView queries, const PackedTargets& targets, std::size_t begin,
                      std::size_t end, base::Buffer<double>& scratch, const Visit& visit) const {
    for (std::size_t offset = 0; offset < queries.size(); offset += kBlockRows) {
      const data::IndexView rows =
          queries.slice(offset, std::min(kBlockRows, queries.size() - offset));
      // A block with fewer rows takes more targets, up to the same number of elements.
      const std::size_t max_targets = kBlockRows / rows.size() * kBlockTargets;
      for (std::size_t first = begin; first < end; first += max_targets) {
        const std::size_t n_targets = std::min(max_targets, end - first);
        const DistanceBlock block = compute_block(rows, targets, first, first + n_targets, scratch);
        for (std::size_t i = 0; i < rows.size(); ++i) visit(offset + i, first, block[i], n_targets);
      }
    }
  }

 private:
  enum class Source : std::uint8_t {
    computed,            ///< From `points_`.
    matrix,              ///< matrix_(i, j), which is the caller's matrix or the cache.
    symmetrized_matrix,  ///< max(matrix_(i, j), matrix_(j, i)).
    condensed,           ///< From `condensed_`.
  };

  bool is_matrix_symmetric(parallel::Executor& executor) const;
  void compute_from_points(data::IndexView queries, const PackedTargets& targets, std::size_t begin,
                           std::size_t n_targets, DistanceBlock block) const;
  /// make_row_accessor(i)(j) must return the stored distance for the distinct storage rows i and j.
  template <class MakeRowAccessor>
  void gather_distances(const MakeRowAccessor& make_row_accessor, data::IndexView queries,
                        const std::size_t* target_rows, std::size_t n_targets,
                        DistanceBlock block) const;

  Source source_;
  simd::DistanceMatrixKernel kernel_ = simd::get_distance_kernels().compute_distance_matrix;
  std::size_t n_points_;
  const MetricSpace* space_ = nullptr;
  data::DenseMatrix points_;
  Matrix matrix_;
  Span<double> condensed_;
  /// For i < j, the distance is condensed_[condensed_offsets_[i] + j].
  std::vector<std::size_t> condensed_offsets_;
  /// Each point's row in `points_`, `matrix_` or `condensed_`.
  std::vector<std::size_t> storage_rows_;
  /// Each point's row in the caller's matrix, for the error about an undefined distance. Empty if
  /// the metric defines all distances.
  std::vector<std::size_t> input_rows_;
};

}  // namespace mlx::classic::distance
