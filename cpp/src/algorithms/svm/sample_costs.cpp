#include "algorithms/svm/sample_costs.hpp"

#include "base/checks.hpp"
#include "data/class_weights.hpp"
#include "data/shape_checks.hpp"

namespace mlx::classic::svm {

SampleCosts::SampleCosts(MatrixView x, Span<std::int32_t> y, const SvmCostOptions& options,
                         Span<double> sample_weight)
    : weights(sample_weight, x.rows()), labels(y) {
  // Any number of features is accepted, so this rejects only an empty matrix.
  data::check_shape(x, x.cols());
  base::check_argument(options.c > 0, "C must be greater than 0, got ", options.c);
  const std::vector<double> class_totals =
      data::sum_weights_by_class(y, weights, options.class_weight.size());
  const std::vector<double> weight_by_label = data::compute_class_weights(
      class_totals, options.class_weight, options.class_balancing != ClassBalancing::none);
  class_index_by_label.resize(class_totals.size(), -1);
  for (std::size_t label = 0; label < class_totals.size(); ++label) {
    if (class_totals[label] == 0 || weight_by_label[label] == 0) continue;
    class_index_by_label[label] = static_cast<std::int32_t>(classes.size());
    classes.push_back(static_cast<std::int32_t>(label));
    class_weights.push_back(weight_by_label[label]);
  }
  base::check_argument(!classes.empty(),
                       "class_weight must be positive for at least one class in y, got only zeros");
}

}  // namespace mlx::classic::svm
