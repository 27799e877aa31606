// The accumulate, update and merge steps that mlx.dask schedules.
#include "distributed.hpp"

#include "mlx/classic/chunks.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {
namespace {

/// Calls accumulate(model, x, arguments..., sample_weight) on one thread, as a Dask task has one.
template <class Model, class... Arguments>
py::object accumulate_chunk(const Model& model, py::handle x, py::handle sample_weight,
                            const Arguments&... arguments) {
  const MatrixView samples = borrow_matrix(x);
  const Span<double> weights = borrow_span<double>(sample_weight);
  return to_python(run_without_gil(/*n_jobs=*/py::int_(1), [&](const Execution& execution) {
    return accumulate(model, samples, arguments..., weights, execution);
  }));
}

/// Converts a list of (rows, vector) tuples to CandidateSample or FarthestRows.
template <class Part>
std::vector<Part> read_chunk_results(const py::list& tuples) {
  std::vector<Part> parts;
  for (const py::handle tuple : tuples) {
    parts.push_back({parse_value<Matrix>("rows", tuple[py::int_(0)]),
                     parse_value<std::vector<double>>("values", tuple[py::int_(1)])});
  }
  return parts;
}

/// Converts CandidateSample or FarthestRows to a (rows, vector) tuple.
template <class Part>
py::tuple make_chunk_result(Part part) {
  auto& [rows, values] = part;
  return py::make_tuple(to_python(std::move(rows)), to_python(std::move(values)));
}

void bind_kmeans_iteration(py::module_& module) {
  module.def("accumulate_kmeans", accumulate_chunk<KMeansModel>);
  module.def("update_kmeans", [](const KMeansModel& model, py::handle sums) {
    return update(model, borrow_matrix(sums));
  });
  module.def("compute_kmeans_costs", [](const KMeansModel& model, py::handle x) {
    const MatrixView samples = borrow_matrix(x);
    return to_python(run_without_gil(/*n_jobs=*/py::int_(1), [&](const Execution& execution) {
      return compute_costs(model, samples, execution);
    }));
  });
  module.def("compute_mean_variance", [](const KMeansModel& model, py::handle sums) {
    return compute_mean_variance(model, borrow_matrix(sums));
  });
  module.def("has_kmeans_converged",
             [](const KMeansModel& previous, const KMeansModel& current, double tolerance) {
               return has_converged(previous, current, tolerance);
             });
}

void bind_kmeans_initialization(py::module_& module) {
  module.def("sample_candidates", [](const KMeansModel& model, py::handle x, std::size_t count,
                                     py::handle exponential_variates, py::handle sample_weight) {
    const MatrixView samples = borrow_matrix(x);
    const Span<double> variates = borrow_span<double>(exponential_variates);
    const Span<double> weights = borrow_span<double>(sample_weight);
    return make_chunk_result(
        run_without_gil(/*n_jobs=*/py::int_(1), [&](const Execution& execution) {
          return sample_candidates(model, samples, count, variates, weights, execution);
        }));
  });
  module.def("merge_candidates", [](const py::list& parts, std::size_t count) {
    return make_chunk_result(merge_candidates(read_chunk_results<CandidateSample>(parts), count));
  });
  module.def("append_centers", [](const KMeansModel& model, py::handle rows) {
    return append_centers(model, borrow_matrix(rows));
  });
  module.def("recluster_candidates", [](const KMeansModel& candidates, py::handle sums,
                                        std::int64_t n_clusters, std::uint64_t seed) {
    const MatrixView total_sums = borrow_matrix(sums);
    return run_without_gil(/*n_jobs=*/py::none(), [&](const Execution& execution) {
      return recluster_candidates(candidates, total_sums, n_clusters, seed, execution);
    });
  });
}

void bind_empty_cluster_repair(py::module_& module) {
  module.def("find_empty_clusters", [](const KMeansModel& model, py::handle sums) {
    return to_python(find_empty_clusters(model, borrow_matrix(sums)));
  });
  module.def("find_farthest_rows", [](const KMeansModel& model, py::handle x, std::size_t count,
                                      py::handle sample_weight) {
    const MatrixView samples = borrow_matrix(x);
    const Span<double> weights = borrow_span<double>(sample_weight);
    return make_chunk_result(
        run_without_gil(/*n_jobs=*/py::int_(1), [&](const Execution& execution) {
          return find_farthest_rows(model, samples, count, weights, execution);
        }));
  });
  module.def("merge_farthest_rows",
             [](const KMeansModel& model, const py::list& parts, std::size_t count) {
               return make_chunk_result(
                   merge_farthest_rows(model, read_chunk_results<FarthestRows>(parts), count));
             });
  module.def("reassign_farthest_rows",
             [](const KMeansModel& model, py::handle sums, py::handle rows, py::handle weights) {
               const FarthestRows farthest{parse_value<Matrix>("rows", rows),
                                           parse_value<std::vector<double>>("weights", weights)};
               return to_python(reassign_farthest_rows(model, borrow_matrix(sums), farthest));
             });
  module.def(
      "relocate_centers", [](const KMeansModel& model, py::handle clusters, py::handle rows) {
        return relocate_centers(model, borrow_span<std::int32_t>(clusters), borrow_matrix(rows));
      });
}

}  // namespace

void bind_distributed(py::module_& module) {
  bind_kmeans_initialization(module);
  bind_kmeans_iteration(module);
  bind_empty_cluster_repair(module);
  module.def("accumulate_mixture", [](const MixtureModel& model, py::handle x,
                                      py::handle sample_weight, py::handle assignment) {
    const Choices<MixtureAssignment> choices{{"posterior", MixtureAssignment::posterior},
                                             {"nearest_mean", MixtureAssignment::nearest_mean}};
    return accumulate_chunk(model, x, sample_weight,
                            parse_choice("assignment", assignment, choices));
  });
  module.def("select_floor_sample", [](std::size_t row_count, py::handle sample_weight,
                                       double preceding_weight, double total_weight) {
    return to_python(select_floor_sample(row_count, borrow_span<double>(sample_weight),
                                         preceding_weight, total_weight));
  });
  module.def("update_mixture", [](const MixtureModel& model, py::handle sums, py::handle variances,
                                  py::handle floor_sample, const py::dict& params) {
    return update(model, borrow_matrix(sums), borrow_span<double>(variances),
                  borrow_matrix(floor_sample), read_mixture_options(params));
  });
  module.def("accumulate_som",
             [](const SomModel& model, py::handle x, py::handle sample_weight, py::handle origin) {
               return accumulate_chunk(model, x, sample_weight, borrow_span<double>(origin));
             });
  module.def("update_som", [](const SomModel& model, py::handle sums, py::handle origin,
                              std::int64_t epoch, const py::dict& params) {
    return update(model, borrow_matrix(sums), borrow_span<double>(origin), epoch,
                  read_som_options(params));
  });
  module.def("compute_masked_squared_distances", [](py::handle x, py::handle origin) {
    const MatrixView samples = borrow_matrix(x);
    const Span<double> point = borrow_span<double>(origin);
    return to_python(run_without_gil(/*n_jobs=*/py::int_(1), [&](const Execution& /*execution*/) {
      return compute_masked_squared_distances(samples, point);
    }));
  });
  module.def("merge_naive_bayes", [](const NaiveBayesModel& first, const NaiveBayesModel& second,
                                     const py::dict& params) {
    return merge(first, second, read_naive_bayes_options(params),
                 {/*n_jobs=*/1, /*check_cancellation=*/{}, /*progress=*/{}});
  });
  module.def("join_forests", [](const py::list& forest_objects) {
    std::vector<const ForestModel*> forests;
    for (const py::handle forest : forest_objects)
      forests.push_back(&forest.cast<const ForestModel&>());
    return join(forests);
  });
}

}  // namespace mlx::classic::bindings
