#include "mlx/classic/tree.hpp"

#include <utility>

#include "algorithms/tree/training_set.hpp"
#include "algorithms/tree/tree_builder.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic {

TreeModel fit_tree(const MatrixView& x, Span<std::int32_t> y, const TreeOptions& options,
                   Span<double> sample_weight, const Execution& execution) {
  parallel::Executor executor(execution);
  const tree::TrainingSet training_set(executor, x, y, options, sample_weight,
                                       /*default_max_features=*/x.cols());
  base::Buffer<tree::Sample> samples =
      training_set.make_samples(training_set.compute_row_weights(options.class_balancing));
  return {tree::build_tree(executor, training_set, std::move(samples),
                           tree::WeightSource::sample_weight, options.seed)};
}

}  // namespace mlx::classic
