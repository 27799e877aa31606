// Greedy k-means++ (Arthur and Vassilvitskii 2007). A row's cost is its reduced distance to the
// nearest center so far, and the potential is the weighted sum of the costs. For each new center,
// 2 + ln k trial rows are drawn in proportion to their weighted cost, and the one that reduces the
// potential most is chosen. The first trial wins a tie.
#pragma once

#include <cstddef>
#include <vector>

#include "base/random.hpp"
#include "data/sample_weights.hpp"
#include "distance/scalar_quantizer.hpp"

namespace mlx::classic::assignment {

/// Returns the row indices of `n_clusters` centers. Indices repeat only if there are fewer distinct
/// rows of positive weight.
std::vector<std::size_t> init_kmeans_plus_plus(parallel::Executor& executor,
                                               const distance::QuantizedMatrix& quantized,
                                               const data::SampleWeights& weights,
                                               std::size_t n_clusters, base::Random random);

}  // namespace mlx::classic::assignment
