#include "mlx/classic/matrix.hpp"

#include <algorithm>
#include <utility>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"

namespace mlx::classic {
namespace {

/// Converts `values` to the dtype of `matrix`, and stores them from the flat index `offset`.
template <class T>
void write_values(MatrixBuilder& matrix, std::size_t offset, const T* values, std::size_t count) {
  if (matrix.dtype() == DType::float32) {
    std::transform(values, values + count, matrix.mutable_data<float>() + offset,
                   [](T value) { return static_cast<float>(value); });
  } else {
    std::copy_n(values, count, matrix.mutable_data<double>() + offset);
  }
}

}  // namespace

void MatrixBuilder::Deleter::operator()(void* memory) const noexcept { base::free_bytes(memory); }

MatrixBuilder::MatrixBuilder(DType dtype, std::size_t rows, std::size_t cols) {
  base::check_memory_limit(double(rows) * double(cols) * double(get_itemsize(dtype)),
                           "the result matrix", "process fewer rows per call");
  storage_.reset(base::allocate_bytes(rows * cols * get_itemsize(dtype)));
  MatrixView::operator=(
      MatrixView(storage_.get(), dtype, rows, cols, static_cast<std::ptrdiff_t>(cols)));
}

MatrixBuilder::MatrixBuilder(const MatrixView& source, DType dtype)
    : MatrixBuilder(dtype, source.rows(), source.cols()) {
  base::check_argument(!source.is_sparse(),
                       "the matrix to copy must be dense, got a sparse matrix");
  for (std::size_t i = 0; i < rows(); ++i) {
    if (source.dtype() == DType::float32) {
      write_values(*this, i * cols(), source.row<float>(i), cols());
    } else {
      write_values(*this, i * cols(), source.row<double>(i), cols());
    }
  }
}

void MatrixBuilder::set_values(std::size_t row_index, std::size_t first_column,
                               const double* values, std::size_t count) {
  write_values(*this, row_index * cols() + first_column, values, count);
}

Matrix::Matrix(MatrixBuilder&& builder)
    : MatrixView(std::exchange<MatrixView>(builder, {})), owner_(std::move(builder.storage_)) {}

Matrix Matrix::wrap(MatrixView source, std::shared_ptr<void> owner) {
  Matrix matrix;
  matrix.MatrixView::operator=(source);
  matrix.owner_ = std::move(owner);
  return matrix;
}

}  // namespace mlx::classic
