#include "linalg/panels.hpp"

#include <algorithm>

#include "simd/linalg.hpp"

namespace mlx::classic::linalg {

std::size_t get_float64_lane_count() { return simd::get_matrix_kernels<double>().n_lanes; }

Float64Panels::Float64Panels(std::size_t n_points, std::size_t n_dims)
    : n_points_(n_points),
      n_dims_(n_dims),
      n_lanes_(get_float64_lane_count()),
      values_(padded_size() * n_dims_) {
  pad_panel(n_points);
}

Float64Panels::Float64Panels(const simd::RowSlice& points)
    : n_points_(points.n_rows),
      n_dims_(points.n_cols),
      n_lanes_(get_float64_lane_count()),
      values_(padded_size() * n_dims_) {
  simd::get_matrix_kernels<double>().pack_panels(points, values_.data());
}

void Float64Panels::pad_panel(std::size_t first_slot) {
  const std::size_t first_lane = first_slot % n_lanes_;
  if (first_lane == 0) return;
  double* padding = point_data(first_slot);
  for (std::size_t j = 0; j < n_dims_; ++j)
    std::fill_n(padding + j * n_lanes_, n_lanes_ - first_lane, 0.0);
}

void Float64Panels::gemm(simd::RowPointers rows, std::size_t n_rows, double* out) const {
  simd::get_linalg_kernels().compute_dot_matrix(n_dims_, rows, n_rows, values_.data(), n_points_,
                                                out, padded_size());
}

}  // namespace mlx::classic::linalg
