// Stores a CSR matrix in an archive as four fields:
//   <name>          the stored values, of shape (1, nnz)
//   <name>.columns  indices, of shape (nnz,)
//   <name>.starts   indptr, of shape (n_rows + 1,)
//   <name>.width    the number of columns
#pragma once

#include <string>

#include "mlx/classic/archive.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic::io {

void write_sparse_field(Archive& archive, const std::string& name, const Matrix& matrix);

/// `values` is the decoded field `name`. Throws InvalidArchive unless the fields form a CSR matrix.
Matrix read_sparse_field(const Archive& archive, const std::string& name, const Matrix& values);

}  // namespace mlx::classic::io
