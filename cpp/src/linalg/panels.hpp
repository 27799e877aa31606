// Points in the packed layout that the GEMM and distance kernels read.
//
// A *panel* interleaves `n_lanes` points: all their first coordinates, then all their second
// coordinates, and so on. A *slot* is a point's index across consecutive panels.
#pragma once

#include <cstddef>

#include "base/buffer.hpp"
#include "data/dense_matrix.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linalg {

/// The number of doubles in a vector of this CPU, and so of points in a panel of doubles.
std::size_t get_float64_lane_count();

/// The offset of the first coordinate of `slot`. `n_lanes` must be a power of two.
constexpr std::size_t get_panel_offset(std::size_t n_lanes, std::size_t slot, std::size_t n_dims) {
  const std::size_t lane = slot & (n_lanes - 1);
  return (slot - lane) * n_dims + lane;
}

/// Writes one point and leaves the other lanes unchanged. To pack whole panels at once, use
/// simd::MatrixKernels::pack_panels.
template <class T>
void pack_panel_point(T* panels, std::size_t n_lanes, std::size_t slot, const T* point,
                      std::size_t n_dims) {
  T* destination = panels + get_panel_offset(n_lanes, slot, n_dims);
  for (std::size_t j = 0; j < n_dims; ++j) destination[j * n_lanes] = point[j];
}

/// The right-hand operand of a float64 matrix product or distance matrix.
class Float64Panels {
 public:
  Float64Panels() = default;
  /// The points are uninitialized, and the padding is zero.
  Float64Panels(std::size_t n_points, std::size_t n_dims);
  /// The padding repeats the last point.
  explicit Float64Panels(const simd::RowSlice& points);
  explicit Float64Panels(const data::DenseMatrix& points)
      : Float64Panels(
            {points.get_row_pointers().data(), points.rows(), /*first_col=*/0, points.cols()}) {}

  std::size_t size() const { return n_points_; }
  /// size(), rounded up to whole panels. A kernel writes this many results per row.
  std::size_t padded_size() const { return base::round_up(n_points_, n_lanes_); }
  std::size_t n_lanes() const { return n_lanes_; }

  void set_point(std::size_t slot, const double* point) {
    pack_panel_point(values_.data(), n_lanes_, slot, point, n_dims_);
  }
  void get_point(std::size_t slot, double* point) const {
    const double* source = values_.data() + get_panel_offset(n_lanes_, slot, n_dims_);
    for (std::size_t j = 0; j < n_dims_; ++j) point[j] = source[j * n_lanes_];
  }
  /// The first coordinate of a point. Its coordinates have the stride n_lanes().
  double* point_data(std::size_t slot) {
    return values_.data() + get_panel_offset(n_lanes_, slot, n_dims_);
  }
  /// The panels from `slot` on, which must be the first slot of a panel.
  const double* panel_data(std::size_t slot) const { return values_.data() + slot * n_dims_; }
  /// Zeroes the slots from `first_slot` to the end of its panel, unless it starts a panel.
  void pad_panel(std::size_t first_slot);

  /// Sets out[i * padded_size() + j] to the dot product of rows[i] and point j.
  void gemm(simd::RowPointers rows, std::size_t n_rows, double* out) const;

 private:
  std::size_t n_points_ = 0, n_dims_ = 0, n_lanes_ = 1;
  base::Buffer<double> values_;
};

}  // namespace mlx::classic::linalg
