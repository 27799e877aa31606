// Maps points to the coordinates that the kd-tree indexes. The map is contractive: embedded points
// are never farther apart than the originals, so the distance to a bounding box of embedded points
// is a lower bound on the distance to the points themselves.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "distance/gower_embedding.hpp"
#include "distance/metric_rows.hpp"
#include "linalg/panels.hpp"
#include "parallel/executor.hpp"
#include "simd/distance.hpp"
#include "simd/types.hpp"

namespace mlx::classic::index {

class LowerBoundEmbedding {
 public:
  /// The maximum block size of embed_rows.
  static constexpr std::size_t kBlockRows = 24;

  /// Holds one thread's buffers for embedded points.
  class Projector {
   public:
    /// The result is valid until the next call, and no longer than `points`.
    simd::RowPointers embed_points(const LowerBoundEmbedding& embedding, simd::RowPointers points,
                                   std::size_t n_points);

   private:
    base::Buffer<const double*> row_pointers_;
    base::Buffer<double> centered_, embedded_;
  };

  /// Chooses the embedding for `rows`. `max_abs` bounds the magnitude of their coordinates.
  LowerBoundEmbedding(parallel::Executor& executor, const distance::MetricRows& rows,
                      double max_abs);

  /// The distance between embedded points.
  const simd::DistanceParams& distance_params() const { return distance_params_; }
  std::size_t n_dims() const { return distance_params_.n_dims; }
  bool is_identity() const { return kind_ == Kind::identity; }
  /// The extension of a bounding box on each side that covers the rounding error of the embedding.
  double rounding_margin() const { return rounding_margin_; }

  /// Calls visit(first row, embedded rows, row count) on blocks of `rows`, from all threads.
  template <class Visit>
  void embed_rows(parallel::Executor& executor, const distance::MetricRows& rows,
                  const Visit& visit) const {
    parallel::PerWorker<std::pair<data::RowReader, Projector>> scratch(executor);
    const parallel::ChunkSchedule schedule = rows.make_schedule(
        30 + 0.06 * double(axes_.size() * origin_.size()), /*max_chunk_size=*/192);
    executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
      auto& [reader, projector] = scratch[chunk];
      for (std::size_t first = chunk.begin; first < chunk.end; first += kBlockRows) {
        const std::size_t n_rows = std::min(kBlockRows, chunk.end - first);
        const simd::RowPointers points = reader.read(rows, data::IndexView::range(first, n_rows));
        visit(first, projector.embed_points(*this, points, n_rows), n_rows);
      }
    });
  }

 private:
  enum class Kind : std::uint8_t {
    identity,  ///< For low-dimensional points.
    pca,       ///< The leading principal components of high-dimensional Euclidean points.
    gower,     ///< distance::GowerEmbedding, for mixed numeric and categorical features.
    /// All points map to 0, which makes the tree search a blocked brute-force scan. For all other
    /// input, such as high-dimensional non-Euclidean points and metrics that allow NaN.
    constant,
  };

  Kind kind_ = Kind::constant;
  simd::DistanceParams distance_params_{simd::Norm::l1, /*p=*/1, /*n_dims=*/1};
  // Kind::pca maps x to axes_ * (x - origin_).
  linalg::Float64Panels axes_;
  std::vector<double> origin_;
  distance::GowerEmbedding gower_embedding_;
  double rounding_margin_ = 0;
};

}  // namespace mlx::classic::index
