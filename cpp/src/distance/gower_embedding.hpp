// Embeds rows so that their L1 distance never exceeds their Gower distance. A kd-tree on the
// embedded rows can therefore prune a search under Gower's distance.
#pragma once

#include <cstddef>
#include <vector>

#include "mlx/classic/matrix.hpp"
#include "simd/distance.hpp"

namespace mlx::classic::distance {

class GowerEmbedding {
 public:
  GowerEmbedding() = default;
  /// Fits at most `max_dims` axes to the rows of `x`. Dropping axes preserves the lower bound.
  GowerEmbedding(const simd::DistanceParams& params, MatrixView x, std::size_t max_dims);

  std::size_t n_dims() const { return axes_.size(); }
  /// Writes n_dims() coordinates to `out`. A missing value gives NaN coordinates.
  void operator()(const double* point, double* out) const;

 private:
  /// One output coordinate. A nominal feature has several axes, and hashes its categories to two
  /// buckets per axis, at +scale and -scale. Categories in different buckets are thus 2 * scale
  /// apart, which is the feature's normalized weight.
  struct Axis {
    std::size_t column;
    double origin, scale;
    /// The number of buckets on all axes of a nominal feature, and otherwise 0.
    unsigned n_buckets;
    /// The bucket at +scale. The next one is at -scale.
    unsigned first_bucket;
    /// If positive, offsets from `origin` are clamped to [0, clipped_range].
    double clipped_range = 0;
  };

  std::vector<Axis> axes_;
};

}  // namespace mlx::classic::distance
