#include "mlx/classic/pairwise.hpp"

#include "model.hpp"

namespace mlx::classic::bindings {

void bind_pairwise(py::module_& module) {
  module.def("pairwise_distances", [](py::handle x, py::handle y, const py::dict& params,
                                      py::handle n_jobs) {
    const bool has_y = !y.is_none();
    const MatrixView x_view = borrow_matrix(x), y_view = has_y ? borrow_matrix(y) : x_view;
    const Distance distance = read_distance(params);
    return to_python(run_without_gil(n_jobs, [&](const Execution& execution) {
      return has_y ? pairwise_distances(x_view, y_view, distance, execution)
                   : pairwise_distances(x_view, distance, execution);
    }));
  });
}

}  // namespace mlx::classic::bindings
