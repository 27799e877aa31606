// Divisive clustering by DIANA (Macnaughton-Smith et al. 1964; Kaufman and Rousseeuw 1990): split
// the cluster of largest diameter until only singletons remain. The sample with the largest mean
// distance to the rest of its cluster starts a splinter group. Then the sample that maximizes
// (mean distance to the remainder) - (mean distance to the splinter group) moves to that group, as
// long as the difference is positive. The height of a split is the cluster's diameter.
//
// Cost, for n samples and d features: a few times n^2 d. Memory is linear, unless caching the
// distance matrix is faster and takes less than a quarter of the machine's memory.
//
// Ties: the sample with the lowest index moves. Among clusters of equal diameter, the one with the
// most samples splits first.
#pragma once

#include "mlx/classic/hierarchy_model.hpp"

namespace mlx::classic {

/// Options of fit_divisive.
struct DivisiveOptions : CutOptions {
  /// The metric between samples.
  Distance distance;
  /// If false, splitting stops at the cut, and the dendrogram cannot be cut into more clusters.
  bool compute_full_tree = true;
};

/// The result of fit_divisive.
struct DivisiveModel : HierarchyModel {
  /// The model's type in a saved file.
  static constexpr const char* kind = "cluster.DivisiveClustering";
};

/// Computes the divisive hierarchy of samples, and cuts it into flat clusters.
/// @param x Samples (n_samples, n_features), or precomputed distances (n_samples, n_samples).
/// @param options The metric and the cut.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model, which holds a copy of the samples.
/// @throws InvalidArgument for invalid input or options.
DivisiveModel fit_divisive(const MatrixView& x, const DivisiveOptions& options,
                           const Execution& execution = {});

}  // namespace mlx::classic
