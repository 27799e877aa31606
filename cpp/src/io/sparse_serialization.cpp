#include "io/sparse_serialization.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/checks.hpp"
#include "data/sparse.hpp"
#include "mlx/classic/sparse.hpp"

namespace mlx::classic::io {
namespace {

template <class Index>
struct CsrArrays {
  Matrix values;
  std::vector<Index> indices, indptr;
};

/// Validates `arrays`, and returns a matrix that owns them.
template <class Index>
Matrix assemble_csr_matrix(CsrArrays<Index> arrays, std::int64_t column_count) {
  const auto owner = std::make_shared<CsrArrays<Index>>(std::move(arrays));
  const Matrix& values = owner->values;
  const auto assemble = [&](auto type_tag) {
    using T = decltype(type_tag);
    return sparse_table<T, Index>({values.row<T>(0), values.rows() * values.cols()}, owner->indices,
                                  owner->indptr, column_count, owner);
  };
  return values.dtype() == DType::float32 ? assemble(float{}) : assemble(double{});
}

}  // namespace

void write_sparse_field(Archive& archive, const std::string& name, const Matrix& matrix) {
  std::vector<std::int64_t> indptr(matrix.rows() + 1);
  for (std::size_t row = 0; row <= matrix.rows(); ++row)
    indptr[row] = std::int64_t(matrix.row_offset(row));
  const std::size_t nnz = matrix.row_offset(matrix.rows());
  // The saved names: ".columns" is CSR's indices, ".starts" its indptr, and ".width" cols().
  data::visit_csr_arrays(matrix, [&](const auto* values, const auto* indices) {
    archive.put(
        name, Matrix::wrap(MatrixView(values, /*rows=*/1, nnz), std::make_shared<Matrix>(matrix)));
    if constexpr (std::is_same_v<decltype(indices), const std::int32_t*>) {
      archive.put_view(name + ".columns", Span<std::int32_t>(indices, nnz));
    } else {
      archive.put(name + ".columns", std::vector<std::int32_t>(indices, indices + nnz));
    }
  });
  archive.put(name + ".starts", indptr);
  archive.put(name + ".width", std::int64_t(matrix.cols()));
}

Matrix read_sparse_field(const Archive& archive, const std::string& name, const Matrix& values) {
  std::vector<std::int32_t> indices;
  std::vector<std::int64_t> indptr;
  std::int64_t column_count = 0;
  archive.get(name + ".columns", indices);
  archive.get(name + ".starts", indptr);
  archive.get(name + ".width", column_count);
  const auto fits_int32 = [](std::int64_t offset) { return offset == std::int32_t(offset); };
  try {
    if (std::all_of(indptr.begin(), indptr.end(), fits_int32)) {
      return assemble_csr_matrix<std::int32_t>(
          {values, std::move(indices), {indptr.begin(), indptr.end()}}, column_count);
    }
    return assemble_csr_matrix<std::int64_t>(
        {values, {indices.begin(), indices.end()}, std::move(indptr)}, column_count);
  } catch (const InvalidArgument& error) {
    base::throw_error<InvalidArchive>("the saved model is inconsistent: ", error.what());
  }
}

}  // namespace mlx::classic::io
