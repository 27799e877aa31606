#include "convert.hpp"

#include <algorithm>
#include <limits>

namespace mlx::classic::bindings {
namespace {

/// Returns `operator.index(value)`. A bool is rejected.
py::object convert_to_integer(const char* name, py::handle value) {
  auto integer = py::reinterpret_steal<py::object>(PyNumber_Index(value.ptr()));
  PyErr_Clear();
  if (!integer || PyBool_Check(value.ptr())) throw_type_error(name, value, "an integer");
  return integer;
}

template <class T>
void cast_or_throw(const char* name, py::handle value, const char* expected, T& result,
                   bool allow_conversion = true) {
  py::detail::make_caster<T> caster;
  if (!caster.load(value, allow_conversion)) throw_type_error(name, value, expected);
  result = static_cast<T&>(caster);
}

/// Raises a ValueError for a 2-D array without elements, which `is_float_matrix` rejects.
void check_not_empty_matrix(const char* name, py::handle value) {
  if (!py::isinstance<py::array>(value)) return;
  const auto array = py::reinterpret_borrow<py::array>(value);
  if (array.ndim() != 2 || array.size() != 0) return;
  throw py::value_error(py::str("{} must have at least 1 row and 1 column, got shape ({}, {})")
                            .format(name, array.shape(0), array.shape(1)));
}

}  // namespace

bool is_float_matrix(py::handle value) {
  // The buffer of an ndarray subclass, such as a masked array, may not be its logical content.
  if (Py_TYPE(value.ptr()) != py::detail::npy_api::get().PyArray_Type_) return false;
  const auto array = py::reinterpret_borrow<py::array>(value);
  if (array.ndim() != 2 || array.size() == 0) return false;
  if (!py::isinstance<py::array_t<double>>(value) && !py::isinstance<py::array_t<float>>(value)) {
    return false;
  }
  const py::ssize_t element_size = array.itemsize();
  return (array.strides(1) == element_size || array.shape(1) == 1) &&
         array.strides(0) % element_size == 0 &&
         reinterpret_cast<std::uintptr_t>(array.data()) % element_size == 0;
}

MatrixView borrow_matrix(py::handle matrix) {
  if (!py::isinstance<py::array>(matrix) && py::isinstance<Matrix>(matrix))
    return matrix.cast<const Matrix&>();
  if (!is_float_matrix(matrix)) {
    check_not_empty_matrix("the matrix", matrix);
    throw py::type_error("expected a float array with contiguous rows");
  }
  const auto array = py::reinterpret_borrow<py::array>(matrix);
  return {array.data(), array.itemsize() == 4 ? DType::float32 : DType::float64,
          static_cast<std::size_t>(array.shape(0)), static_cast<std::size_t>(array.shape(1)),
          array.strides(0) / array.itemsize()};
}

std::shared_ptr<void> keep_alive(py::handle value) {
  const auto release = [](PyObject* object) {
    const py::gil_scoped_acquire gil;
    Py_DECREF(object);
  };
  return std::shared_ptr<PyObject>(value.inc_ref().ptr(), release);
}

py::dtype get_dtype(MatrixView matrix) {
  return matrix.dtype() == DType::float32 ? py::dtype::of<float>() : py::dtype::of<double>();
}

py::object to_python(const Matrix& matrix, py::handle owner) {
  if (!matrix.is_sparse()) {
    const auto element_size = static_cast<py::ssize_t>(get_itemsize(matrix.dtype()));
    return py::array(get_dtype(matrix), {matrix.rows(), matrix.cols()},
                     {matrix.stride() * element_size, element_size}, matrix.data(), owner);
  }
  const auto view_buffer = [&](const py::dtype& dtype, std::size_t size, const void* data) {
    return py::array(dtype, py::ssize_t(size), data, owner);
  };
  const CsrStructure& structure = matrix.csr_structure();
  const py::dtype index_dtype =
      structure.is_int64 ? py::dtype::of<std::int64_t>() : py::dtype::of<std::int32_t>();
  const std::size_t nnz = matrix.row_offset(matrix.rows());
  const py::tuple buffers =
      py::make_tuple(view_buffer(get_dtype(matrix), nnz, matrix.data()),
                     view_buffer(index_dtype, nnz, structure.indices),
                     view_buffer(index_dtype, matrix.rows() + 1, structure.indptr));
  return py::module_::import("scipy.sparse")
      .attr("csr_array")(buffers, py::make_tuple(matrix.rows(), matrix.cols()));
}

py::object to_python(Metric metric, py::handle /*owner*/) { return py::str(to_string(metric)); }

py::object make_read_only(py::object value) {
  if (py::isinstance<py::array>(value)) {
    // Much faster than calling setflags, and every access to a field does this.
    py::detail::array_proxy(value.ptr())->flags &= ~py::detail::npy_api::NPY_ARRAY_WRITEABLE_;
  } else if (py::hasattr(value, "indptr")) {
    for (const char* buffer : {"data", "indices", "indptr"}) make_read_only(value.attr(buffer));
  }
  return value;
}

void throw_type_error(const char* name, py::handle value, const char* expected) {
  throw py::type_error(py::str("{} must be {}, got {!r}").format(name, expected, value));
}

void from_python(const char* name, py::handle value, bool& result) {
  cast_or_throw(name, value, "True or False", result, /*allow_conversion=*/false);
}

void from_python(const char* name, py::handle value, std::int64_t& result) {
  cast_or_throw(name, convert_to_integer(name, value), "an integer that fits 64 bits", result);
}

void from_python(const char* name, py::handle value, std::uint64_t& result) {
  cast_or_throw(name, convert_to_integer(name, value), "an integer from 0 to 2**64 - 1", result);
}

void from_python(const char* name, py::handle value, double& result) {
  cast_or_throw(name, value, "a number", result);
}

void from_python(const char* name, py::handle value, std::string& result) {
  cast_or_throw(name, value, "a string", result);
}

void from_python(const char* name, py::handle value, Metric& result) {
  std::string metric_name;
  cast_or_throw(name, value, "the name of a metric (callables are not supported)", metric_name);
  result = parse_metric(metric_name);
}

void from_python(const char* name, py::handle value, Matrix& result) {
  check_not_empty_matrix(name, value);
  constexpr int kFlags = py::array::c_style | py::array::forcecast;
  const py::object array = py::isinstance<py::array_t<float>>(value)
                               ? py::object(py::array_t<float, kFlags>::ensure(value))
                               : py::object(py::array_t<double, kFlags>::ensure(value));
  if (!array || !is_float_matrix(array)) throw_type_error(name, value, "a 2-D array of numbers");
  result = Matrix(borrow_matrix(array));
}

Execution make_execution(py::handle n_jobs, py::handle progress) {
  Execution execution;
  if (!n_jobs.is_none()) {
    const auto job_count = parse_value<std::int64_t>("n_jobs", n_jobs);
    constexpr std::int64_t kMaxJobs = std::numeric_limits<int>::max();
    execution.n_jobs = static_cast<int>(std::clamp(job_count, -kMaxJobs, kMaxJobs));
  }
  execution.check_cancellation = [] {
    const py::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  };
  if (!progress.is_none()) {
    execution.progress = [progress](std::string_view stage, std::size_t completed,
                                    std::size_t total) {
      const py::gil_scoped_acquire gil;
      progress(stage, completed, total);
    };
  }
  return execution;
}

}  // namespace mlx::classic::bindings
