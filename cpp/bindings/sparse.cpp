#include "mlx/classic/sparse.hpp"

#include "model.hpp"

namespace mlx::classic::bindings {
namespace {

template <class T, class Index>
Matrix make_typed_csr_matrix(const py::tuple& buffers, std::size_t column_count,
                             py::handle n_jobs) {
  const Span<T> data = borrow_span<T>(buffers[0]);
  const Span<Index> indices = borrow_span<Index>(buffers[1]),
                    indptr = borrow_span<Index>(buffers[2]);
  const std::shared_ptr<void> owner = keep_alive(buffers);
  return run_without_gil(n_jobs, [&](const Execution& execution) {
    return sparse_table(data, indices, indptr, column_count, owner, execution);
  });
}

/// Validates and shares `buffers`, which is SciPy's (data, indices, indptr).
Matrix make_csr_matrix(const py::tuple& buffers, std::size_t column_count, py::handle n_jobs) {
  const bool has_int64_indices = py::isinstance<py::array_t<std::int64_t>>(buffers[1]);
  if (py::isinstance<py::array_t<float>>(buffers[0]))
    return has_int64_indices
               ? make_typed_csr_matrix<float, std::int64_t>(buffers, column_count, n_jobs)
               : make_typed_csr_matrix<float, std::int32_t>(buffers, column_count, n_jobs);
  return has_int64_indices
             ? make_typed_csr_matrix<double, std::int64_t>(buffers, column_count, n_jobs)
             : make_typed_csr_matrix<double, std::int32_t>(buffers, column_count, n_jobs);
}

}  // namespace

void bind_sparse(py::module_& module) {
  py::class_<Matrix>(module, "CsrMatrix")
      .def(py::init(&make_csr_matrix))
      .def("__len__", [](const Matrix& matrix) { return matrix.rows(); })
      .def_property_readonly(
          "shape",
          [](const Matrix& matrix) { return py::make_tuple(matrix.rows(), matrix.cols()); })
      .def_property_readonly("dtype", [](const Matrix& matrix) { return get_dtype(matrix); })
      .def("to_scipy",
           [](const py::object& self) { return to_python(self.cast<const Matrix&>(), self); });
}

}  // namespace mlx::classic::bindings
