#include "distance/gower_embedding.hpp"

#include <algorithm>
#include <cmath>

#include "base/buffer.hpp"
#include "data/subsample.hpp"
#include "distance/gower.hpp"

namespace mlx::classic::distance {
namespace {

struct ColumnBounds {
  double min_value = base::kInfinity, max_value = -base::kInfinity;

  /// Ignores NaN.
  void include_value(double value) {
    min_value = std::min(min_value, value);
    max_value = std::max(max_value, value);
  }
  double get_range() const { return max_value > min_value ? max_value - min_value : 0; }
};

std::vector<ColumnBounds> compute_column_bounds(MatrixView x) {
  std::vector<ColumnBounds> bounds(x.cols());
  for (std::size_t row = 0; row < x.rows(); ++row) {
    for (std::size_t j = 0; j < x.cols(); ++j) bounds[j].include_value(x(row, j));
  }
  return bounds;
}

/// The lowest sampled value within `range` of the column's median, which outliers do not affect.
double find_inlier_minimum(MatrixView x, std::size_t column, double range) {
  std::vector<double> values;
  for (const std::size_t row : data::sample_evenly_spaced(x.rows(), /*max_size=*/255)) {
    if (!std::isnan(x(row, column))) values.push_back(x(row, column));
  }
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return *std::lower_bound(values.begin(), values.end(), values[values.size() / 2] - range);
}

}  // namespace

GowerEmbedding::GowerEmbedding(const simd::DistanceParams& params, MatrixView x,
                               std::size_t max_dims) {
  constexpr double kMaxAxesPerColumn = 4;
  const std::vector<ColumnBounds> bounds = compute_column_bounds(x);
  double total_weight = 0;
  for (std::size_t j = 0; j < params.n_dims; ++j) total_weight += params.gower_columns[j].weight;
  // Slightly below 1 / total_weight, so that the bound holds despite rounding.
  const double normalization = (1 - 0x1p-20) / total_weight;

  for (std::size_t j = 0; j < params.n_dims; ++j) {
    const simd::GowerColumn& column = params.gower_columns[j];
    const double range = bounds[j].get_range();
    if (range == 0 || column.weight == 0 || column.scale == 0) continue;
    if (column.scale == kNominalScale) {
      // Two buckets per axis. Integer codes get one bucket each, up to kMaxAxesPerColumn axes.
      const auto n_buckets = 2 * static_cast<unsigned>(std::min(range / 2 + 1, kMaxAxesPerColumn));
      const double scale = column.weight * normalization / 2;
      for (unsigned bucket = 0; bucket < n_buckets; bucket += 2)
        axes_.push_back({j, bounds[j].min_value, scale, n_buckets, bucket});
    } else {
      const double clipped_range =
          column.max_difference < base::kInfinity ? column.max_difference / column.scale : 0;
      const double origin =
          clipped_range > 0 ? find_inlier_minimum(x, j, clipped_range) : bounds[j].min_value;
      axes_.push_back({j, origin, column.scale * normalization, /*n_buckets=*/0, /*first_bucket=*/0,
                       clipped_range});
    }
  }
  axes_.resize(std::clamp<std::size_t>(axes_.size(), 1, max_dims));
}

void GowerEmbedding::operator()(const double* point, double* out) const {
  for (const Axis& axis : axes_) {
    double offset = point[axis.column] - axis.origin;
    if (axis.n_buckets > 0 && !std::isnan(offset)) {
      // The limit of 1e9 keeps the conversion to unsigned in range.
      const unsigned bucket =
          static_cast<unsigned>(std::min(std::abs(offset), 1e9)) % axis.n_buckets;
      offset = double(bucket == axis.first_bucket) - double(bucket == axis.first_bucket + 1);
    }
    if (axis.clipped_range > 0) offset = std::clamp(offset, 0.0, axis.clipped_range);
    *out++ = offset * axis.scale;
  }
}

}  // namespace mlx::classic::distance
