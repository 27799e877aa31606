/// @file
/// The entire public API of mlx-classic, in namespace mlx::classic.
///
/// @code
/// mlx::classic::KMeansOptions options;
/// options.n_clusters = 3;
/// const auto model = mlx::classic::fit_kmeans({data, n_samples, n_features}, options);
/// const auto labels = model.predict({queries, n_queries, n_features});
/// mlx::classic::save(model, "model.mlxc");
/// @endcode
///
/// Every algorithm follows these conventions:
///
/// - **Fitting.** `fit_<name>(x, [y], options, sample_weight, execution)` returns a model. Its
///   members and the options have scikit-learn's names, where it has them.
/// - **Continuing a fit.** `partial_fit(model, x, [y], options, ...)` takes one step on a new
///   batch, starting from a default-constructed model. `resume_<name>(model, x, [y], options, ...)`
///   is a warm start that runs to convergence. chunks.hpp describes distributed fits.
/// - **Input.** `x` is a MatrixView of float or double, of shape (n_samples, n_features). It is
///   never modified. Some algorithms also accept a sparse matrix: see sparse.hpp.
/// - **Labels.** Classes are the integers in [0, n_classes). Clusters are numbered from 0, and -1
///   means noise. The scores take any clusterer's labels without a copy, as a LabelView.
/// - **Weights.** `sample_weight`, where it is accepted, has shape (n_samples,), or is empty for
///   weights of 1. A weight of k stands for k copies of a sample, and a weight of 0 removes it.
/// - **Models** are values. Their `const` methods, such as `predict`, `predict_proba`,
///   `decision_function` and `transform`, are thread-safe. See archive.hpp for save and load.
/// - **Threads, cancellation and progress** are set by the optional Execution argument. On one
///   instruction set, the same seed gives the same bits at any thread count.
/// - **Errors** are the exceptions of errors.hpp. The library never prints or aborts.
///
/// Each algorithm's header opens with its objective, paper, cost and tie rule.
#pragma once

#include "mlx/classic/activation.hpp"
#include "mlx/classic/agglomerative.hpp"
#include "mlx/classic/archive.hpp"
#include "mlx/classic/chunks.hpp"
#include "mlx/classic/class_balancing.hpp"
#include "mlx/classic/cluster_scores.hpp"
#include "mlx/classic/contingency.hpp"
#include "mlx/classic/dbscan.hpp"
#include "mlx/classic/dendrogram.hpp"
#include "mlx/classic/divisive.hpp"
#include "mlx/classic/errors.hpp"
#include "mlx/classic/execution.hpp"
#include "mlx/classic/forest.hpp"
#include "mlx/classic/gas.hpp"
#include "mlx/classic/hdbscan.hpp"
#include "mlx/classic/hierarchy_model.hpp"
#include "mlx/classic/hopfield.hpp"
#include "mlx/classic/kmeans.hpp"
#include "mlx/classic/kmedoids.hpp"
#include "mlx/classic/labels.hpp"
#include "mlx/classic/linear.hpp"
#include "mlx/classic/linear_units.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"
#include "mlx/classic/minibatch_kmeans.hpp"
#include "mlx/classic/mixture.hpp"
#include "mlx/classic/mlp.hpp"
#include "mlx/classic/naive_bayes.hpp"
#include "mlx/classic/neighbors.hpp"
#include "mlx/classic/optics.hpp"
#include "mlx/classic/outliers.hpp"
#include "mlx/classic/pairwise.hpp"
#include "mlx/classic/posterior.hpp"
#include "mlx/classic/prototypes.hpp"
#include "mlx/classic/rbf_network.hpp"
#include "mlx/classic/som.hpp"
#include "mlx/classic/sparse.hpp"
#include "mlx/classic/svm.hpp"
#include "mlx/classic/training_data.hpp"
#include "mlx/classic/tree.hpp"
#include "mlx/classic/version.hpp"
