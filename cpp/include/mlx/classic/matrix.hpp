// Row-major matrices of float or double, with one row per sample and one column per feature.
//
// MatrixView borrows an input, Matrix owns an immutable result, and MatrixBuilder fills a new one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <type_traits>
#include <vector>

namespace mlx::classic {

/// The element type of a matrix.
enum class DType : std::uint8_t {
  float32,  ///< float
  float64,  ///< double
};

/// The DType of T, which is float or double.
template <class T>
constexpr DType kDTypeOf = std::is_same_v<T, float> ? DType::float32 : DType::float64;

/// The size in bytes of one element of type `dtype`.
constexpr std::size_t get_itemsize(DType dtype) {
  return dtype == DType::float32 ? sizeof(float) : sizeof(double);
}

/// A read-only view of a contiguous array, like C++20's `std::span<const T>`. The array must
/// outlive the view.
template <class T>
class Span {
 public:
  /// An empty view.
  Span() = default;
  /// A view of the `size` elements at `data`.
  Span(const T* data, std::size_t size) : data_(data), size_(size) {}
  /// A view of all elements of `values`.
  template <class Allocator>
  Span(const std::vector<T, Allocator>& values) : data_(values.data()), size_(values.size()) {}

  /// @name Element access, as in std::span
  /// @{
  const T* data() const { return data_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  /// @}

 private:
  const T* data_ = nullptr;
  std::size_t size_ = 0;
};

/// The index arrays of a matrix in compressed sparse row (CSR) format. See sparse_table.
struct CsrStructure {
  /// The offset of each row's first entry, of shape (rows + 1,). Null for a dense matrix.
  const void* indptr = nullptr;
  /// The column of each entry, of shape (nnz,). Strictly increasing within a row.
  const void* indices = nullptr;
  /// Whether both arrays hold int64_t. Otherwise they hold int32_t.
  bool is_int64 = false;
};

class Matrix;
class MatrixBuilder;

/// A read-only view of a dense or sparse matrix. The elements must outlive the view.
class MatrixView {
  template <class T>
  using EnableIfOwner =
      std::enable_if_t<std::is_same_v<T, Matrix> || std::is_same_v<T, MatrixBuilder>, int>;

 public:
  /// An empty view, of shape (0, 0).
  MatrixView() = default;
  /// Deleted, because a view of a temporary Matrix would dangle: store the Matrix itself. The
  /// public functions take `const MatrixView&`, so a temporary Matrix is a valid argument.
  template <class Owner, EnableIfOwner<Owner> = 0>
  MatrixView(const Owner&& temporary) = delete;
  /// Deleted, because the view would dangle.
  template <class Owner, EnableIfOwner<Owner> = 0>
  MatrixView& operator=(const Owner&& temporary) = delete;

  /// A view of the contiguous float32 array `data`, of shape (rows, cols).
  MatrixView(const float* data, std::size_t rows, std::size_t cols)
      : MatrixView(data, DType::float32, rows, cols, static_cast<std::ptrdiff_t>(cols)) {}
  /// A view of the contiguous float64 array `data`, of shape (rows, cols).
  MatrixView(const double* data, std::size_t rows, std::size_t cols)
      : MatrixView(data, DType::float64, rows, cols, static_cast<std::ptrdiff_t>(cols)) {}

  /// A view of a dense matrix whose rows need not be adjacent.
  /// @param data The first element of row 0.
  /// @param dtype The type of the elements.
  /// @param rows,cols The shape.
  /// @param stride The distance between consecutive rows, in elements. It may be negative or zero.
  MatrixView(const void* data, DType dtype, std::size_t rows, std::size_t cols,
             std::ptrdiff_t stride)
      : data_(data), rows_(rows), cols_(cols), stride_(stride), dtype_(dtype) {}

  /// A view of a sparse matrix, without validation. Prefer sparse_table, which validates.
  /// @param values The stored values, of shape (nnz,).
  /// @param dtype The type of the values.
  /// @param rows,cols The shape.
  /// @param structure The index arrays, which must be valid.
  MatrixView(const void* values, DType dtype, std::size_t rows, std::size_t cols,
             CsrStructure structure)
      : data_(values), rows_(rows), cols_(cols), dtype_(dtype), structure_(structure) {}

  /// The first element of a dense matrix, or the stored values of a sparse one.
  const void* data() const { return data_; }
  /// The number of rows.
  std::size_t rows() const { return rows_; }
  /// The number of columns.
  std::size_t cols() const { return cols_; }
  /// The distance between consecutive rows, in elements. 0 for a sparse matrix.
  std::ptrdiff_t stride() const { return stride_; }
  /// The type of the elements.
  DType dtype() const { return dtype_; }

  /// Whether the matrix is in CSR format.
  bool is_sparse() const { return structure_.indptr != nullptr; }
  /// The index arrays of a sparse matrix.
  const CsrStructure& csr_structure() const { return structure_; }
  /// `indptr[row_index]` of a sparse matrix, for `row_index` in [0, rows()].
  std::size_t row_offset(std::size_t row_index) const {
    return structure_.is_int64 ? static_cast<const std::int64_t*>(structure_.indptr)[row_index]
                               : static_cast<const std::int32_t*>(structure_.indptr)[row_index];
  }

  /// The first element of a row of a dense matrix. T must match dtype().
  template <class T>
  const T* row(std::size_t row_index) const {
    return static_cast<const T*>(data_) + static_cast<std::ptrdiff_t>(row_index) * stride_;
  }

  /// The first byte of a row of a dense matrix, for either dtype.
  const char* row_bytes(std::size_t row_index) const {
    return row<char>(0) + static_cast<std::ptrdiff_t>(row_index * get_itemsize(dtype_)) * stride_;
  }

  /// An element of a dense matrix, converted to double. The indices are not checked.
  double operator()(std::size_t row_index, std::size_t column) const {
    return dtype_ == DType::float32 ? row<float>(row_index)[column]
                                    : row<double>(row_index)[column];
  }

 private:
  const void* data_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::ptrdiff_t stride_ = 0;
  DType dtype_ = DType::float64;
  CsrStructure structure_;
};

/// A dense, contiguous, writable matrix. It is the only owner of its elements. Move it into a
/// Matrix once they are set.
class MatrixBuilder : public MatrixView {
 public:
  /// Allocates uninitialized elements of type `dtype`, of shape (rows, cols).
  /// @throws InsufficientMemory if they exceed the memory limit.
  MatrixBuilder(DType dtype, std::size_t rows, std::size_t cols);
  /// Copies `source`, and converts its elements to `dtype`.
  /// @throws InvalidArgument if `source` is sparse.
  /// @throws InsufficientMemory if the copy exceeds the memory limit.
  MatrixBuilder(const MatrixView& source, DType dtype);

  /// The elements, in row-major order. T must match dtype(), or be char.
  template <class T>
  T* mutable_data() {
    return static_cast<T*>(storage_.get());
  }

  /// Sets consecutive elements, converted to dtype().
  /// @param row_index,first_column The position of the first element.
  /// @param values The new values, of shape (count,).
  /// @param count The number of elements to set.
  void set_values(std::size_t row_index, std::size_t first_column, const double* values,
                  std::size_t count);

 private:
  friend class Matrix;

  struct Deleter {
    void operator()(void* memory) const noexcept;
  };

  std::unique_ptr<void, Deleter> storage_;
};

/// An immutable matrix that keeps its elements alive. Copies share them, and take constant time.
class Matrix : public MatrixView {
 public:
  /// An empty matrix, of shape (0, 0).
  Matrix() = default;
  /// Takes the elements of `builder` without a copy, and leaves it empty.
  Matrix(MatrixBuilder&& builder);
  /// A contiguous copy of `source`, with its elements converted to `dtype`.
  /// @throws InvalidArgument if `source` is sparse.
  /// @throws InsufficientMemory if the copy exceeds the memory limit.
  Matrix(const MatrixView& source, DType dtype) : Matrix(MatrixBuilder(source, dtype)) {}
  /// A contiguous copy of the dense matrix `source`, with the same dtype.
  explicit Matrix(const MatrixView& source) : Matrix(source, source.dtype()) {}

  /// Makes a matrix from existing elements, without a copy.
  /// @param source A dense or sparse matrix.
  /// @param owner While it is held, the elements of `source` must stay valid and unchanged.
  /// @return A matrix that holds `owner`.
  static Matrix wrap(MatrixView source, std::shared_ptr<void> owner);

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace mlx::classic
