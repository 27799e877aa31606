#include "mlx/classic/cluster_scores.hpp"
#include "mlx/classic/contingency.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<AverageMethod> get_enum_names() {
  return {{"min", AverageMethod::min},
          {"geometric", AverageMethod::geometric},
          {"arithmetic", AverageMethod::arithmetic},
          {"max", AverageMethod::max}};
}

namespace {

/// Calls score(x, labels, arguments..., execution) without the GIL.
template <class Score, class... Arguments>
auto compute_score(const Score& score, py::handle x, py::handle labels, py::handle n_jobs,
                   const Arguments&... arguments) {
  const MatrixView samples = borrow_matrix(x);
  const Span<std::int32_t> cluster_indices = borrow_span<std::int32_t>(labels);
  return run_without_gil(n_jobs, [&](const Execution& execution) {
    return score(samples, cluster_indices, arguments..., execution);
  });
}

template <auto Score>
py::object compute_euclidean_score(py::handle x, py::handle labels, py::handle n_jobs) {
  return to_python(compute_score(Score, x, labels, n_jobs));
}

template <auto Score>
py::object compute_metric_score(py::handle x, py::handle labels, const py::dict& params,
                                py::handle n_jobs) {
  return to_python(compute_score(Score, x, labels, n_jobs, read_distance(params)));
}

void bind_contingency(py::module_& module) {
  py::class_<ContingencyTable>(module, "ContingencyTable")
      .def(py::init([](py::handle classes, py::handle clusters, py::handle sample_weight) {
        const Span<std::int32_t> row_indices = borrow_span<std::int32_t>(classes),
                                 column_indices = borrow_span<std::int32_t>(clusters);
        const Span<double> weights = borrow_span<double>(sample_weight);
        const py::gil_scoped_release gil_release;
        return ContingencyTable(row_indices, column_indices, weights);
      }))
      .def("to_dense",
           [](const ContingencyTable& contingency, std::size_t min_rows, std::size_t min_columns) {
             return to_python(contingency.to_dense(min_rows, min_columns));
           })
      .def("find_best_matching",
           [](const ContingencyTable& contingency, std::size_t first_cluster) {
             return to_python(run_without_gil(/*n_jobs=*/Py_None, [&](const Execution& execution) {
               return contingency.find_best_matching(first_cluster, execution);
             }));
           })
      .def("get_total_weight", &ContingencyTable::total_weight)
      .def("get_diagonal_weight", &ContingencyTable::compute_diagonal_weight)
      .def("purity", &ContingencyTable::purity_score)
      .def("cluster_entropies",
           [](const ContingencyTable& contingency) {
             return to_python(contingency.compute_cluster_entropies());
           })
      .def("homogeneity", &ContingencyTable::homogeneity_score)
      .def("completeness", &ContingencyTable::completeness_score)
      .def("v_measure",
           [](const ContingencyTable& contingency, py::handle beta) {
             return contingency.v_measure_score(parse_value<double>("beta", beta));
           })
      .def("normalized_mutual_information",
           [](const ContingencyTable& contingency, py::handle average_method) {
             return contingency.normalized_mutual_info_score(
                 parse_value<AverageMethod>("average_method", average_method));
           })
      .def("adjusted_rand", &ContingencyTable::adjusted_rand_score);
}

}  // namespace

void bind_scores(py::module_& module) {
  bind_contingency(module);
  module.def("silhouette_samples", compute_metric_score<silhouette_samples>);
  module.def("silhouette_score", compute_metric_score<silhouette_score>);
  module.def("dunn_score", compute_metric_score<dunn_score>);
  module.def("calinski_harabasz_score", compute_euclidean_score<calinski_harabasz_score>);
  module.def("davies_bouldin_score", compute_euclidean_score<davies_bouldin_score>);
  module.def("compute_sums_of_squares", [](py::handle x, py::handle labels, py::handle n_jobs) {
    SumsOfSquares sums = compute_score(compute_sums_of_squares, x, labels, n_jobs);
    return py::make_tuple(to_python(std::move(sums.cohesion)),
                          to_python(std::move(sums.separation)));
  });
  module.def("dbcv_score",
             [](py::handle x, py::handle labels, const py::dict& params, py::handle n_jobs) {
               return compute_score(
                   dbcv_score, x, labels, n_jobs, read_distance(params),
                   parse_value<std::optional<std::int64_t>>("dimensions", params["dimensions"]));
             });
}

}  // namespace mlx::classic::bindings
