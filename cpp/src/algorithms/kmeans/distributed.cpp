#include "algorithms/kmeans/distributed.hpp"

#include <algorithm>

#include "data/row_reader.hpp"
#include "data/shape_checks.hpp"

namespace mlx::classic::kmeans {

void check_sums_shape(const KMeansModel& model, MatrixView sums) {
  const std::size_t n_clusters = model.centers.rows(), n_columns = model.centers.cols() + 2;
  base::check_argument(sums.rows() == n_clusters && sums.cols() == n_columns,
                       "sums must have the shape (", n_clusters, ", ", n_columns,
                       ") = (n_clusters, n_features + 2), got (", sums.rows(), ", ", sums.cols(),
                       ")");
  data::check_dense_nonempty(sums, "sums");
}

Matrix concatenate_rows(const std::vector<MatrixView>& matrices) {
  const std::size_t n_features = matrices[0].cols();
  std::size_t n_rows = 0;
  DType dtype = DType::float32;
  for (const MatrixView matrix : matrices) {
    if (matrix.rows() > 0) data::check_dense_shape(matrix, n_features, "rows");
    n_rows += matrix.rows();
    dtype = std::max(dtype, matrix.dtype());
  }
  MatrixBuilder result(dtype, n_rows, n_features);
  std::vector<double> values(n_features);
  std::size_t result_row = 0;
  for (const MatrixView matrix : matrices) {
    for (std::size_t row = 0; row < matrix.rows(); ++row) {
      data::copy_row(matrix, row, values.data());
      result.set_values(result_row++, /*first_column=*/0, values.data(), n_features);
    }
  }
  return result;
}

}  // namespace mlx::classic::kmeans
