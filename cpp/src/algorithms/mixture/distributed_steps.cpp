// The E-step and M-step for samples that are stored in chunks. See mlx/classic/chunks.hpp.
#include <cmath>

#include "algorithms/mixture/covariance_layout.hpp"
#include "algorithms/mixture/mixture_problem.hpp"
#include "base/checks.hpp"
#include "data/data_statistics.hpp"
#include "data/row_source.hpp"
#include "data/shape_checks.hpp"
#include "mlx/classic/mixture.hpp"

namespace mlx::classic {
namespace {

stats::SecondMoments get_second_moments(const MixtureParams& params) {
  return mixture::has_covariance_matrices(params.covariance_type)
             ? stats::SecondMoments::covariances
             : stats::SecondMoments::variances;
}

}  // namespace

Matrix accumulate(const MixtureModel& model, const MatrixView& x, MixtureAssignment assignment,
                  Span<double> sample_weight, const Execution& execution) {
  model.validate();
  data::check_dense_shape(x, model.n_features);
  parallel::Executor executor(execution);
  const data::SampleWeights weights(sample_weight, x.rows());
  const data::RowSource rows(x);
  data::check_query_rows(executor, rows);

  const mixture::ComponentScorer scorer(model);
  mixture::ResponsibilityFunction compute_responsibilities =
      mixture::make_posterior_responsibilities(scorer);
  std::vector<std::int32_t> labels;
  if (assignment == MixtureAssignment::nearest_mean) {
    labels = mixture::find_nearest_means(x, model.means, execution);
    compute_responsibilities = mixture::make_hard_responsibilities(labels);
  }
  const std::vector<double> zero_cutoffs(model.n_components());
  const auto [moments, log_likelihood] =
      mixture::run_e_step(executor, rows, weights, compute_responsibilities,
                          get_second_moments(model), model.means, zero_cutoffs);

  // The additional last column holds the log-likelihood, in row 0.
  data::DenseMatrix sums(model.n_components(), moments.serialized_size() + 1);
  for (std::size_t c = 0; c < model.n_components(); ++c)
    moments.serialize_group(c, 1 / weights.scale(), sums[c]);
  sums[0][sums.cols() - 1] = log_likelihood / weights.scale();
  return Matrix(sums.view());
}

std::vector<std::int64_t> select_floor_sample(std::size_t row_count, Span<double> sample_weight,
                                              double preceding_weight, double total_weight) {
  base::check_at_least("row_count", row_count, 1);
  base::check_finite_at_least("preceding_weight", preceding_weight, 0);
  base::check_finite_at_least("total_weight", total_weight, 0);
  const std::vector<std::size_t> rows = mixture::draw_floor_sample(
      data::SampleWeights(sample_weight, row_count), preceding_weight, total_weight);
  return {rows.begin(), rows.end()};
}

MixtureModel update(const MixtureModel& model, const MatrixView& sums, Span<double> variances,
                    const MatrixView& floor_sample, const MixtureOptions& options,
                    const Execution& execution) {
  model.validate();
  const std::size_t k = model.n_components(), n_features = model.n_features;
  stats::MomentAccumulator moments(k, n_features, get_second_moments(model), model.means.data());
  const std::size_t column_count = moments.serialized_size() + 1;
  base::check_argument(sums.rows() == k && sums.cols() == column_count, "sums must have shape (", k,
                       ", ", column_count, "), got (", sums.rows(), ", ", sums.cols(), ")");
  base::check_argument(sums.dtype() == DType::float64, "sums must be float64, got float32");
  base::check_argument(variances.size() == n_features,
                       "variances must have n_features = ", n_features, " elements, got ",
                       variances.size());
  mixture::check_same_covariance_type("update", model, options);
  data::check_dense_shape(floor_sample, n_features, "floor_sample");

  // Column 0 holds each component's total weight.
  double total_weight = 0;
  for (std::size_t c = 0; c < k; ++c) total_weight += sums(c, 0);
  for (std::size_t c = 0; c < k; ++c)
    moments.deserialize_group(c, 1 / total_weight, sums.row<double>(c));
  parallel::Executor executor(execution);
  MixtureModel updated = model;
  mixture::MixtureProblem(executor, options, floor_sample, variances)
      .run_distributed_m_step(moments, updated);
  updated.lower_bound = sums(0, column_count - 1) / total_weight;
  updated.lower_bounds.push_back(updated.lower_bound);
  updated.converged = std::abs(updated.lower_bound - model.lower_bound) < options.tol;
  ++updated.n_iter;
  return updated;
}

}  // namespace mlx::classic
