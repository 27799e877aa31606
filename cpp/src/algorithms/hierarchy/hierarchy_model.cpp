#include "mlx/classic/hierarchy_model.hpp"

#include "base/checks.hpp"
#include "index/training_data.hpp"

namespace mlx::classic {

std::vector<std::int64_t> HierarchyModel::predict(const MatrixView& x,
                                                  const Execution& execution) const {
  parallel::Executor executor(execution);
  return index::predict_nearest_labels(executor, training, labels, x);
}

void HierarchyModel::validate() const {
  training.validate();
  dendrogram.validate();
  index::check_one_per_sample(training, "labels_", labels);
  base::check_argument(dendrogram.n_leaves() == labels.size(),
                       "the dendrogram must have n_samples=", labels.size(), " leaves, got ",
                       dendrogram.n_leaves());
}

}  // namespace mlx::classic
