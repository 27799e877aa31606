// A dense matrix in which NaN is a missing value.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "data/index_view.hpp"
#include "data/sample_weights.hpp"
#include "mlx/classic/matrix.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::data {

/// Partitions the rows by how many of their values are missing, so that the complete ones can be
/// read as a RowSource.
class MaskedMatrix {
 public:
  /// Borrows `x`. Throws InvalidArgument if it is sparse or empty, or exceeds kMaxAbsValue.
  MaskedMatrix(parallel::Executor& executor, MatrixView x);
  MaskedMatrix(const MaskedMatrix&) = delete;
  MaskedMatrix& operator=(const MaskedMatrix&) = delete;

  MatrixView matrix() const { return x_; }
  bool has_missing() const { return !partial_rows_.empty() || !all_missing_rows_.empty(); }

  /// The rows with no value missing, with some missing, and with all missing. Each is sorted.
  IndexView complete_rows() const {
    return has_missing() ? complete_rows_ : IndexView::range(0, x_.rows());
  }
  const std::vector<std::size_t>& partial_rows() const { return partial_rows_; }
  const std::vector<std::size_t>& all_missing_rows() const { return all_missing_rows_; }

  /// The validated weights, with 0 for all_missing_rows(). `storage` must outlive the result.
  SampleWeights mask_weights(Span<double> sample_weights, std::vector<double>& storage) const;

 private:
  MatrixView x_;
  std::vector<std::size_t> complete_rows_, partial_rows_, all_missing_rows_;
};

/// Writes a row of the dense matrix `x`, minus `origin`, to `values`, with 0 for a missing value.
/// `mask` is 0 for a missing value and otherwise 1.
inline void read_masked_row(MatrixView x, std::size_t row, const double* origin, double* values,
                            double* mask) {
  const auto read_values = [&, n_dims = x.cols()](const auto* stored) {
    for (std::size_t j = 0; j < n_dims; ++j) {
      const double value = stored[j] - origin[j];
      mask[j] = std::isnan(value) ? 0 : 1;
      values[j] = std::isnan(value) ? 0 : value;
    }
  };
  x.dtype() == DType::float32 ? read_values(x.row<float>(row)) : read_values(x.row<double>(row));
}

}  // namespace mlx::classic::data
