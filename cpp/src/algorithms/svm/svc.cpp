// Fits a kernel SVM: one binary problem per pair of classes.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/svm/dual_solver.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/data_statistics.hpp"
#include "data/row_reader.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "parallel/tasks.hpp"
#include "simd/linalg.hpp"

namespace mlx::classic {
namespace {

/// The classifier for one pair of class indices, with first_class < second_class.
struct BinarySvm {
  std::size_t first_class, second_class;
  svm::SolverResult result;
  double intercept = 0;
  /// The training rows of the support vectors, and their coefficients.
  std::vector<std::size_t> support;
  std::vector<double> dual_coef;
};

void check_svc_input(parallel::Executor& executor, MatrixView x, const SvcOptions& options,
                     const data::SampleWeights& weights) {
  data::check_dense_nonempty(x);
  base::check_argument(options.tol > 0 && std::isfinite(options.tol),
                       "tol must be finite and greater than 0, got ", options.tol);
  base::check_argument(options.cache_size > 0, "cache_size must be greater than 0, got ",
                       options.cache_size);
  base::check_at_least("max_iter", options.max_iter, -1);
  if (options.kernel == Kernel::precomputed) {
    base::check_argument(x.rows() == x.cols(),
                         "X must be a square matrix with kernel='precomputed', got shape (",
                         x.rows(), ", ", x.cols(), ")");
    data::check_finite(executor, x);
  } else {
    data::compute_data_statistics(executor, x, weights);  // Validates the values.
  }
}

class BinarySvmTrainer {
 public:
  BinarySvmTrainer(const svm::TrainingKernel& kernel, const std::vector<svm::ClassSamples>& classes,
                   const svm::SampleCosts& costs, const SvcOptions& options)
      : kernel_(kernel), classes_(classes), costs_(costs), options_(options) {}

  void fit(parallel::Executor& executor, svm::CacheStorage& cache_storage,
           BinarySvm& classifier) const {
    // The solver's positive class depends only on the data, while the model's depends on the
    // labels. `sign` converts between them.
    const auto [positive, negative] = std::minmax(
        classifier.first_class, classifier.second_class,
        [&](std::size_t a, std::size_t b) { return classes_[a].rank < classes_[b].rank; });
    const std::size_t model_positive =
        classes_.size() == 2 ? classifier.second_class : classifier.first_class;
    const double sign = positive == model_positive ? 1 : -1;
    svm::DualProblem problem;
    for (const std::size_t c : {positive, negative}) {
      for (const svm::UniqueSample& sample : classes_[c].unique_samples)
        problem.add_variable(classes_[c].get_first_row(sample),
                             (c == positive ? 1 : -1) * compute_upper_bound(c, sample.weight));
    }
    classifier.result =
        svm::solve_dual_problem(executor, kernel_, options_, cache_storage, problem);
    classifier.intercept = sign * problem.compute_intercept();
    std::size_t variable = 0;
    for (const std::size_t c : {positive, negative}) {
      for (const svm::UniqueSample& sample : classes_[c].unique_samples)
        add_support_vectors(c, sample, sign * problem.beta[variable++], classifier);
    }
  }

 private:
  /// The bound on |beta| for a sample of this class and weight.
  double compute_upper_bound(std::size_t class_index, double weight) const {
    const double bound = options_.c * costs_.class_weights[class_index] * weight;
    base::check_argument(bound > 0, "C=", options_.c, " times the weight ", weight,
                         " is too small for float64; rescale sample_weight");
    return bound;
  }

  /// Distributes `beta` over the duplicate rows of `sample`. Each row is filled to its bound in
  /// turn, which minimizes the number of support vectors.
  void add_support_vectors(std::size_t class_index, const svm::UniqueSample& sample, double beta,
                           BinarySvm& classifier) const {
    for (std::size_t i = sample.begin; beta != 0; ++i) {
      const std::size_t row = classes_[class_index].rows[i];
      const double bound = compute_upper_bound(class_index, costs_.weights[row]);
      // The factor keeps a remainder of rounding error from becoming another support vector.
      const bool is_last = i + 1 == sample.end || std::abs(beta) <= bound * (1 + 1e-12);
      classifier.support.push_back(row);
      classifier.dual_coef.push_back(std::clamp(beta, -bound, bound));
      beta = is_last ? 0 : beta - classifier.dual_coef.back();
    }
  }

  const svm::TrainingKernel& kernel_;
  const std::vector<svm::ClassSamples>& classes_;
  const svm::SampleCosts& costs_;
  const SvcOptions& options_;
};

MatrixBuilder make_zero_matrix(std::size_t n_rows, std::size_t n_cols) {
  MatrixBuilder matrix(DType::float64, n_rows, n_cols);
  std::fill_n(matrix.mutable_data<double>(), n_rows * n_cols, 0.0);
  return matrix;
}

/// Stores in `model` the union of the classifiers' support vectors, and their coefficients.
void merge_classifiers(parallel::Executor& executor, MatrixView x, const svm::SampleCosts& costs,
                       const std::vector<BinarySvm>& classifiers, SvcModel& model) {
  std::vector<char> is_support_vector(x.rows());
  for (const BinarySvm& classifier : classifiers) {
    for (const std::size_t row : classifier.support) is_support_vector[row] = 1;
  }
  std::vector<std::size_t> support, support_index_by_row(x.rows());
  model.n_support.resize(costs.classes.size());
  for (std::size_t row = 0; row < x.rows(); ++row) {
    if (is_support_vector[row] == 0) continue;
    support.push_back(row);
    ++model.n_support[costs.get_class_index(row)];
  }
  std::stable_sort(support.begin(), support.end(),
                   [&](std::size_t a, std::size_t b) { return costs.labels[a] < costs.labels[b]; });
  for (std::size_t i = 0; i < support.size(); ++i) support_index_by_row[support[i]] = i;
  model.support.assign(support.begin(), support.end());
  if (model.kernel != Kernel::precomputed)
    model.support_vectors = data::copy_rows(executor, x, support);

  MatrixBuilder dual_coef = make_zero_matrix(costs.classes.size() - 1, support.size());
  model.converged = true;
  model.is_float32 = x.dtype() == DType::float32 && model.kernel == Kernel::rbf;
  for (const BinarySvm& classifier : classifiers) {
    for (std::size_t i = 0; i < classifier.support.size(); ++i) {
      const std::size_t row = classifier.support[i];
      const bool is_first_class = std::size_t(costs.get_class_index(row)) == classifier.first_class;
      // libsvm's layout: a support vector has one row for each other class, in ascending order.
      dual_coef.set_values(is_first_class ? classifier.second_class - 1 : classifier.first_class,
                           support_index_by_row[row], &classifier.dual_coef[i], 1);
    }
    model.intercept.push_back(classifier.intercept);
    model.n_iter.push_back(classifier.result.n_steps);
    model.converged &= classifier.result.converged;
    model.is_float32 &= classifier.result.is_float32;
  }
  model.dual_coef = std::move(dual_coef);
}

/// For the linear kernel: sets `model.coef` to the weighted sums of the support vectors, and
/// corrects the intercepts for the centering by `kernel.origin`.
void compute_primal_coef(parallel::Executor& executor, const svm::TrainingKernel& kernel,
                         const std::vector<BinarySvm>& classifiers, SvcModel& model) {
  const std::size_t n_features = kernel.x.cols();
  MatrixBuilder coef = make_zero_matrix(classifiers.size(), n_features);
  executor.for_each_chunk(
      parallel::ChunkSchedule(classifiers.size(), /*iteration_ns=*/100 * double(n_features)),
      [&](const parallel::Chunk& chunk) {
        data::RowReader reader;
        for (std::size_t pair = chunk.begin; pair < chunk.end; ++pair) {
          const BinarySvm& classifier = classifiers[pair];
          double* w = coef.mutable_data<double>() + pair * n_features;
          for (std::size_t i = 0; i < classifier.support.size(); ++i) {
            const data::IndexView row = data::IndexView::range(classifier.support[i], 1);
            simd::get_matrix_kernels<double>().add_weighted_rows(
                reader.read_block(kernel.x, row, kernel.origin), &classifier.dual_coef[i], w);
          }
          model.intercept[pair] -=
              std::inner_product(w, w + n_features, kernel.origin.begin(), 0.0);
        }
      });
  model.coef = std::move(coef);
}

}  // namespace

SvcModel fit_svc(const MatrixView& x, Span<std::int32_t> y, const SvcOptions& options,
                 Span<double> sample_weight, const Execution& execution) {
  parallel::Executor executor(execution);
  const svm::SampleCosts costs(x, y, options, sample_weight);
  check_svc_input(executor, x, options, costs.weights);
  const std::size_t n_classes = costs.classes.size();
  // Allows 200 bytes per pair of classes, and 24 per class and sample.
  base::check_memory_limit(double(n_classes) * (100 * double(n_classes) + 24 * double(x.rows())),
                           "a classifier for each pair of classes", "use LinearSVC");

  SvcModel model;
  model.kernel = options.kernel;
  model.degree = options.degree;
  model.coef0 = options.coef0;
  model.n_samples = std::int64_t(x.rows());
  model.n_features = std::int64_t(x.cols());
  model.classes = costs.classes;
  model.class_weight = costs.class_weights;
  const std::vector<svm::ClassSamples> classes =
      svm::find_unique_samples(executor, x, costs, options.kernel);
  const svm::TrainingKernel kernel(executor, x, classes, options.gamma, model);

  std::vector<BinarySvm> classifiers;
  std::vector<double> task_ns;
  for (std::size_t a = 0; a < n_classes; ++a) {
    for (std::size_t b = a + 1; b < n_classes; ++b) {
      classifiers.push_back(
          {a, b, /*result=*/{}, /*intercept=*/0, /*support=*/{}, /*dual_coef=*/{}});
      const auto n = double(classes[a].unique_samples.size() + classes[b].unique_samples.size());
      task_ns.push_back(n * (100 + n * (0.3 + 0.003 * double(x.cols()))));
    }
  }
  const BinarySvmTrainer trainer(kernel, classes, costs, options);
  // cache_size is in MiB. The cache gets at most half of the memory.
  const double cache_bytes =
      std::min(options.cache_size * (1 << 20), base::get_system_limits().memory_bytes / 2);
  std::vector<svm::CacheStorage> caches(executor.n_threads());
  parallel::run_tasks(
      executor, "pairs of classes", task_ns,
      [&](std::size_t task, parallel::Executor& task_executor, parallel::WorkerInfo worker) {
        caches[worker.worker_index].set_limit(cache_bytes / double(worker.n_workers));
        trainer.fit(task_executor, caches[worker.worker_index], classifiers[task]);
      });
  caches.clear();
  merge_classifiers(executor, x, costs, classifiers, model);
  if (model.kernel == Kernel::linear) compute_primal_coef(executor, kernel, classifiers, model);
  return model;
}

}  // namespace mlx::classic
