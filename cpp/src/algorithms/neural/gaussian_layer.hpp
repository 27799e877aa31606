// The hidden layer of an RBF network.
#pragma once

#include <cstddef>

#include "base/buffer.hpp"
#include "data/row_reader.hpp"
#include "linalg/panels.hpp"
#include "mlx/classic/rbf_network.hpp"
#include "simd/svm.hpp"
#include "simd/types.hpp"

namespace mlx::classic::neural {

class GaussianLayer {
 public:
  explicit GaussianLayer(const RbfNetwork& network)
      : kernel_params_{simd::KernelParams::Type::rbf, network.gamma, /*coef0=*/0, /*degree=*/0,
                       network.centers.cols()},
        n_centers_(network.centers.rows()),
        center_panels_(
            data::RowReader().read_block(network.centers, data::IndexView::range(0, n_centers_))) {}

  std::size_t padded_size() const { return base::round_up(n_centers_, simd::kMaxLanes); }

  /// Writes the activations of row first_row + i to out[i], which must have padded_size() elements.
  void compute_activations(MatrixView x, std::size_t first_row, std::size_t n_rows,
                           double* const* out) const {
    data::RowReader reader;
    const simd::RowSlice block = reader.read_block(x, data::IndexView::range(first_row, n_rows));
    simd::get_svm_kernels<double>().compute_kernel_matrix(
        kernel_params_, block.rows, n_rows, center_panels_.panel_data(0), n_centers_, out);
  }

 private:
  simd::KernelParams kernel_params_;
  std::size_t n_centers_;
  linalg::Float64Panels center_panels_;
};

}  // namespace mlx::classic::neural
