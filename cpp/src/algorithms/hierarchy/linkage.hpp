// Builds an agglomerative dendrogram with the algorithm that suits the linkage and the input.
#pragma once

#include "data/sample_weights.hpp"
#include "distance/pairwise_distance_provider.hpp"
#include "mlx/classic/agglomerative.hpp"
#include "parallel/executor.hpp"

namespace mlx::classic::hierarchy {

/// Throws InvalidArgument if `linkage` requires the Euclidean metric and `distance` is another.
void check_linkage_metric(Linkage linkage, const Distance& distance);

/// `samples` must have been validated.
Dendrogram compute_dendrogram(parallel::Executor& executor, const TrainingData& samples,
                              const data::SampleWeights& weights, Linkage linkage);

/// Every point of `pairwise_distances` has weight 1.
Dendrogram compute_dendrogram(parallel::Executor& executor,
                              const distance::PairwiseDistanceProvider& pairwise_distances,
                              Linkage linkage);

}  // namespace mlx::classic::hierarchy
