// Converts between typed values and archive fields. archive_format.cpp serializes the fields.
#include "mlx/classic/archive.hpp"

#include <cstring>
#include <type_traits>
#include <utility>

#include "base/checks.hpp"
#include "io/sparse_serialization.hpp"

namespace mlx::classic {
namespace {

using Field = Archive::Field;

/// The value of Field::type for elements of type T.
template <class T>
constexpr char kTypeCode = std::is_same_v<T, float>          ? 'f'
                           : std::is_same_v<T, double>       ? 'd'
                           : std::is_same_v<T, std::int32_t> ? 'i'
                           : std::is_same_v<T, std::int64_t> ? 'q'
                                                             : 's';

template <class Sequence>
using ElementType = std::decay_t<decltype(*std::declval<Sequence>().begin())>;

template <class T>
constexpr bool kIsSequence =
    !std::is_arithmetic_v<T> && !std::is_enum_v<T> && !std::is_same_v<T, Matrix>;

/// Returns a field of one column that points at the elements of `values`.
template <class Sequence>
Field borrow_sequence(const Sequence& values, std::shared_ptr<void> owner = nullptr) {
  using T = ElementType<Sequence>;
  const auto* data = reinterpret_cast<const char*>(values.data());
  return {kTypeCode<T>, values.size(), /*cols=*/1, data, sizeof(T), std::move(owner)};
}

// Each storable type has a pair of overloads. decode_field returns whether the field has the
// expected type and shape. The first pair is for strings and vectors.
template <class Sequence, class = ElementType<Sequence>>
Field encode_field(const Sequence& values) {
  const auto copy = std::make_shared<Sequence>(values);
  return borrow_sequence(*copy, copy);
}
template <class Sequence, class T = ElementType<Sequence>>
bool decode_field(const Field& field, Sequence& values) {
  if (field.type != kTypeCode<T> || field.cols != 1) return false;
  if (field.row_stride == std::ptrdiff_t(sizeof(T))) {
    const auto* first = reinterpret_cast<const T*>(field.data);
    values.assign(first, first + field.rows);
    return true;
  }
  values.resize(field.rows);
  for (std::size_t row = 0; row < field.rows; ++row)
    std::memcpy(&values[row], field.data + std::ptrdiff_t(row) * field.row_stride, sizeof(T));
  return true;
}

template <class T>
using StoredScalar = std::conditional_t<std::is_integral_v<T>, std::int64_t, double>;

template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
Field encode_field(T value) {
  return encode_field(std::vector<StoredScalar<T>>{value});
}
template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
bool decode_field(const Field& field, T& value) {
  std::vector<StoredScalar<T>> values;
  if (!decode_field(field, values) || values.size() != 1) return false;
  value = static_cast<T>(values[0]);
  return true;
}

Field encode_field(Metric metric) { return encode_field(to_string(metric)); }
bool decode_field(const Field& field, Metric& metric) {
  std::string name;
  if (!decode_field(field, name)) return false;
  try {
    metric = parse_metric(name);
  } catch (const InvalidArgument&) {
    return false;
  }
  return true;
}

Field encode_field(const Matrix& matrix) {
  return {matrix.dtype() == DType::float32 ? kTypeCode<float> : kTypeCode<double>,
          matrix.rows(),
          matrix.cols(),
          static_cast<const char*>(matrix.data()),
          matrix.stride() * std::ptrdiff_t(get_itemsize(matrix.dtype())),
          std::make_shared<Matrix>(matrix)};
}
bool decode_field(const Field& field, Matrix& matrix) {
  if (field.type != kTypeCode<float> && field.type != kTypeCode<double>) return false;
  const DType dtype = field.type == kTypeCode<float> ? DType::float32 : DType::float64;
  const MatrixView view(field.data, dtype, field.rows, field.cols,
                        field.row_stride / std::ptrdiff_t(get_itemsize(dtype)));
  // A parsed field owns its buffer, which the matrix can share without a copy.
  matrix = field.owner.get() == field.data ? Matrix::wrap(view, field.owner) : Matrix(view);
  return true;
}

}  // namespace

void Archive::check_kind(std::string_view expected_kind) const {
  base::check_argument<InvalidArchive>(kind_ == expected_kind, "the saved model must be of kind ",
                                       expected_kind, ", got ", kind_);
}

template <class T>
void Archive::put(const std::string& name, const T& value) {
  if constexpr (std::is_same_v<T, Matrix>) {
    if (value.is_sparse()) return io::write_sparse_field(*this, name, value);
  }
  fields_[name] = encode_field(value);
}

template <class T>
void Archive::put_view(const std::string& name, const T& value) {
  if constexpr (kIsSequence<T>) {
    fields_[name] = borrow_sequence(value);
  } else {
    put(name, value);
  }
}

template <class T>
void Archive::get(const std::string& name, T& value) const {
  base::check_argument<InvalidArchive>(contains(name), "the saved model is missing the field '",
                                       name, "'");
  base::check_argument<InvalidArchive>(decode_field(fields_.at(name), value),
                                       "the saved model's field '", name,
                                       "' has an invalid type, shape or value");
  if constexpr (std::is_same_v<T, Matrix>) {
    // Only a sparse matrix has this field, which is its CSR indptr.
    if (contains(name + ".starts")) value = io::read_sparse_field(*this, name, value);
  }
}

#define MLX_INSTANTIATE_ARCHIVE_TYPE(T)                          \
  template void Archive::put(const std::string&, const T&);      \
  template void Archive::put_view(const std::string&, const T&); \
  template void Archive::get(const std::string&, std::add_lvalue_reference_t<T>) const;
MLX_INSTANTIATE_ARCHIVE_TYPE(bool)
MLX_INSTANTIATE_ARCHIVE_TYPE(std::int64_t)
MLX_INSTANTIATE_ARCHIVE_TYPE(double)
MLX_INSTANTIATE_ARCHIVE_TYPE(Metric)
MLX_INSTANTIATE_ARCHIVE_TYPE(std::string)
MLX_INSTANTIATE_ARCHIVE_TYPE(Matrix)
MLX_INSTANTIATE_ARCHIVE_TYPE(std::vector<std::int32_t>)
MLX_INSTANTIATE_ARCHIVE_TYPE(std::vector<std::int64_t>)
MLX_INSTANTIATE_ARCHIVE_TYPE(std::vector<double>)
template void Archive::put_view(const std::string&, const Span<std::int32_t>&);
#undef MLX_INSTANTIATE_ARCHIVE_TYPE

}  // namespace mlx::classic
