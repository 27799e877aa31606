// One matrix in every dtype and layout that the library reads.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "base/random.hpp"
#include "data/dense_matrix.hpp"
#include "mlx/classic/sparse.hpp"

namespace mlx::classic {

/// Values in [0, 1) that float32 represents exactly. About half are zero.
inline data::DenseMatrix make_matrix_with_zeros(std::size_t row_count, std::size_t column_count) {
  base::Random random(0);
  data::DenseMatrix values(row_count, column_count);
  for (std::size_t i = 0; i < row_count; ++i) {
    for (std::size_t j = 0; j < column_count; ++j)
      values[i][j] = random.uniform_index(2) == 0 ? 0 : float(random.uniform());
  }
  return values;
}

template <class T, class Index>
Matrix make_csr_copy(const data::DenseMatrix& values) {
  struct CsrArrays {
    std::vector<T> data;
    std::vector<Index> indices, indptr{0};
  };
  const auto csr = std::make_shared<CsrArrays>();
  for (std::size_t i = 0; i < values.rows(); ++i) {
    for (std::size_t j = 0; j < values.cols(); ++j) {
      if (values[i][j] == 0) continue;
      csr->data.push_back(T(values[i][j]));
      csr->indices.push_back(Index(j));
    }
    csr->indptr.push_back(Index(csr->data.size()));
  }
  return sparse_table<T, Index>(csr->data, csr->indices, csr->indptr, values.cols(), csr);
}

/// The padding after each row is NaN, so that a test fails if it is read.
template <class T>
Matrix make_strided_copy(const data::DenseMatrix& values, DType dtype) {
  const std::size_t stride = values.cols() + 3;
  const auto data = std::make_shared<std::vector<T>>(values.rows() * stride, T(NAN));
  for (std::size_t i = 0; i < values.rows(); ++i)
    std::copy_n(values[i], values.cols(), data->data() + i * stride);
  return Matrix::wrap({data->data(), dtype, values.rows(), values.cols(), std::ptrdiff_t(stride)},
                      data);
}

inline std::vector<Matrix> make_all_layouts(const data::DenseMatrix& values) {
  return {Matrix(values.view(), DType::float32),
          Matrix(values.view(), DType::float64),
          make_strided_copy<float>(values, DType::float32),
          make_strided_copy<double>(values, DType::float64),
          make_csr_copy<float, std::int32_t>(values),
          make_csr_copy<double, std::int64_t>(values)};
}

}  // namespace mlx::classic
