#include <pybind11/stl/filesystem.h>

#include "model.hpp"
#include "parallel/thread_pool.hpp"

namespace mlx::classic::bindings {
namespace {

void translate_exception(std::exception_ptr exception) {
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const InsufficientMemory& error) {
    py::set_error(PyExc_MemoryError, error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    // OSError selects its subclass from errno.
    py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), error.code().message(),
                                                py::str(py::cast(error.path1()))));
  }
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  py::register_local_exception_translator(translate_exception);
  module.attr("__version__") = MLX_CLASSIC_VERSION;
  module.def("instruction_set", &instruction_set,
             "The instruction set in use: 'baseline', 'avx2', 'avx512' or 'neon'.");
  module.def("is_float_matrix", &is_float_matrix);
  module.def("get_parallel_seconds", &parallel::get_parallel_seconds);
  bind_archive(module);
  bind_kmeans(module);
  bind_kmedoids(module);
  bind_hierarchy(module);
  bind_density(module);
  bind_mixture(module);
  bind_naive_bayes(module);
  bind_neighbors(module);
  bind_trees(module);
  bind_sparse(module);
  bind_distributed(module);
  bind_linear_models(module);
  bind_neural_networks(module);
  bind_maps(module);
  bind_svm(module);
  bind_pairwise(module);
  bind_scores(module);
}

}  // namespace mlx::classic::bindings
