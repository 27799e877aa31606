#include "data/sparse.hpp"

#include <utility>

namespace mlx::classic::data {

CsrStorage::CsrStorage(DType dtype, base::Buffer<std::int64_t> row_offsets)
    : values(dtype, /*rows=*/1, row_offsets.back()),
      indptr(std::move(row_offsets)),
      indices(indptr.back()) {}

Matrix make_csr_matrix(std::shared_ptr<CsrStorage> storage, std::size_t column_count) {
  const CsrStructure structure{storage->indptr.data(), storage->indices.data(), /*is_int64=*/true};
  const MatrixView view(storage->values.data(), storage->values.dtype(), storage->indptr.size() - 1,
                        column_count, structure);
  return Matrix::wrap(view, std::move(storage));
}

}  // namespace mlx::classic::data
