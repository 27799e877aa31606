#include "distance/metric_rows.hpp"

#include "data/data_statistics.hpp"
#include "data/sample_weights.hpp"

namespace mlx::classic::distance {

double check_training_rows(parallel::Executor& executor, const MetricRows& rows,
                           data::InfinityPolicy infinity) {
  rows.space().check_domain(executor, rows.matrix(), "X", infinity);
  if (rows.space().needs_only_domain_check()) return 0;
  const data::SampleWeights unit_weights(/*values=*/{}, rows.size());
  return data::compute_data_statistics(executor, rows, unit_weights).max_abs;
}

}  // namespace mlx::classic::distance
