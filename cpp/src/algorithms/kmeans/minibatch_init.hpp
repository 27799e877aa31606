// The initialization of mini-batch k-means, which reads only subsamples.
#pragma once

#include "algorithms/kmeans/kmeans_problem.hpp"
#include "mlx/classic/minibatch_kmeans.hpp"

namespace mlx::classic::kmeans {

/// The best of n_init initializations. Each is computed from the `outliers` and a subsample of the
/// inliers. All are evaluated on one further subsample of the inliers.
data::DenseMatrix init_minibatch_centers(parallel::Executor& executor, const KMeansProblem& problem,
                                         const MiniBatchKMeansOptions& options,
                                         const stats::Outliers& outliers = {});

}  // namespace mlx::classic::kmeans
