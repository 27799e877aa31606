#include "algorithms/mixture/em.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "algorithms/mixture/component_scorer.hpp"
#include "algorithms/mixture/covariance_layout.hpp"
#include "algorithms/mixture/initialization.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"

namespace mlx::classic::mixture {
namespace {

/// Continues EM until `model` converges or its n_iter equals `iteration_limit`.
void run_em(parallel::Executor& executor, const MixtureProblem& problem,
            const MixtureOptions& options, std::int64_t iteration_limit, MixtureModel& model) {
  while (!model.converged && model.n_iter < iteration_limit) {
    const double previous_lower_bound = model.lower_bound;
    const ComponentScorer scorer(model);
    model.lower_bound = problem.estimate_params(make_posterior_responsibilities(scorer), model);
    problem.factorize_covariances(model);
    model.lower_bounds.push_back(model.lower_bound);
    model.converged = std::abs(model.lower_bound - previous_lower_bound) < options.tol;
    executor.report_progress("EM", ++model.n_iter, options.max_iter);
  }
}

/// Runs one iteration from each of `candidates`, and continues the one of highest likelihood.
MixtureModel fit_best_candidate(parallel::Executor& executor, const MixtureProblem& problem,
                                const MixtureOptions& options,
                                std::vector<MixtureParams> candidates) {
  MixtureModel best;
  for (MixtureParams& candidate : candidates) {
    MixtureModel model{std::move(candidate), /*labels=*/{}, /*lower_bounds=*/{},
                       /*lower_bound=*/-std::numeric_limits<double>::infinity()};
    run_em(executor, problem, options, std::min<std::int64_t>(options.max_iter, 1), model);
    if (best.n_components() == 0 || model.lower_bound > best.lower_bound) best = std::move(model);
  }
  run_em(executor, problem, options, options.max_iter, best);
  return best;
}

}  // namespace

MixtureModel run_restarts(parallel::Executor& executor, const MixtureProblem& problem,
                          const MixtureOptions& options, const Execution& execution) {
  MixtureModel best;
  const std::int64_t restart_count = options.means_init.empty() ? options.n_init : 1;
  for (std::int64_t restart = 0; restart < restart_count; ++restart) {
    MixtureModel model =
        fit_best_candidate(executor, problem, options,
                           make_init_candidates(executor, problem, options, restart, execution));
    if (restart == 0 || model.lower_bound > best.lower_bound) best = std::move(model);
    executor.check_cancellation();
  }
  return best;
}

}  // namespace mlx::classic::mixture

namespace mlx::classic {

MixtureModel fit_mixture(const MatrixView& x, const MixtureOptions& options,
                         Span<double> sample_weight, const Execution& execution) {
  parallel::Executor executor(execution);
  const mixture::MixtureProblem problem(executor, x, options, sample_weight);
  base::check_argument(x.rows() >= static_cast<std::size_t>(options.n_components),
                       "Expected n_samples >= n_components but got n_components = ",
                       options.n_components, ", n_samples = ", x.rows());
  MixtureModel model = mixture::run_restarts(executor, problem, options, execution);
  model.labels = model.predict(x, execution);
  return model;
}

MixtureModel resume_mixture(const MixtureModel& model, const MatrixView& x,
                            const MixtureOptions& options, Span<double> sample_weight,
                            const Execution& execution) {
  model.validate();
  data::check_dense_shape(x, model.n_features);
  base::check_argument(options.n_components == static_cast<std::int64_t>(model.n_components()),
                       "a warm start requires the n_components of the previous fit, ",
                       model.n_components(), ", got ", options.n_components);
  mixture::check_same_covariance_type("a warm start", model, options);
  parallel::Executor executor(execution);
  const mixture::MixtureProblem problem(executor, x, options, sample_weight);
  MixtureModel resumed{static_cast<const MixtureParams&>(model), /*labels=*/{}, /*lower_bounds=*/{},
                       model.lower_bound};
  resumed.is_float32 = x.dtype() == DType::float32;
  mixture::run_em(executor, problem, options, options.max_iter, resumed);
  resumed.labels = resumed.predict(x, execution);
  return resumed;
}

}  // namespace mlx::classic
