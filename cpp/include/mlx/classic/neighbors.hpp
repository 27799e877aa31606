// Exact nearest neighbor search, and k-nearest neighbors classification and regression (Cover and
// Hart 1967).
//
// The search uses a kd-tree where that prunes, and a blocked scan elsewhere. In both cases the
// result equals that of a brute-force search in float64.
// Cost: per query, about log(n_samples) in low dimensions, and at worst n_samples * n_features.
// Ties: of equidistant samples, the one with the lowest index is nearest. Of classes with equal
// votes, the one with the nearest neighbor wins, and its probability is increased by one ulp.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"
#include "mlx/classic/training_data.hpp"

namespace mlx::classic {

/// Queries of shape (n_queries, n_features), or (n_queries, n_samples) for precomputed distances.
/// If unset, the queries are the training samples, and none is its own neighbor.
struct QueryRows : std::optional<MatrixView> {
  using std::optional<MatrixView>::optional;
  /// Accepts a temporary, which outlives the call that it is an argument of.
  QueryRows(const Matrix& x) : std::optional<MatrixView>(x) {}
};

/// The neighbors of all queries, in CSR format.
struct NeighborLists {
  /// Of shape (n_queries + 1,). The neighbors of query i are at [offsets[i], offsets[i + 1]).
  std::vector<std::int64_t> offsets;
  /// Row indices into the training matrix, of shape (n_pairs,).
  std::vector<std::int64_t> indices;
  /// Of shape (n_pairs, 1). float32 if both the queries and the training samples are.
  Matrix distances;
};

/// The parameters of fit_neighbors.
struct NeighborsOptions {
  Distance distance;             ///< The metric.
  std::int64_t n_neighbors = 5;  ///< The default number of neighbors for `kneighbors`.
};

/// An index of training samples.
struct NeighborsModel {
  TrainingData training;         ///< The indexed samples.
  std::int64_t n_neighbors = 5;  ///< The default number of neighbors.

  /// Finds the k nearest training samples of each query.
  /// @param x The queries.
  /// @param k The number of neighbors. The default is `n_neighbors`.
  /// @param execution Threads, cancellation and progress.
  /// @return `k` neighbors per query, nearest first.
  /// @throws InvalidArgument if `x` is invalid, or `k` is not in [1, number of candidates].
  /// @throws InsufficientMemory if the result would exceed the memory limit.
  NeighborLists kneighbors(const QueryRows& x, std::optional<std::int64_t> k = {},
                           const Execution& execution = {}) const;

  /// Finds the training samples within a radius of each query.
  /// @param x The queries.
  /// @param radii Inclusive radii, of shape (1,) or (n_queries,).
  /// @param sort_results Whether to sort each list by distance instead of by index.
  /// @param execution Threads, cancellation and progress.
  /// @return The neighbors of each query.
  /// @throws InvalidArgument if `x` or `radii` is invalid.
  /// @throws InsufficientMemory if the result would exceed the memory limit.
  NeighborLists radius_neighbors(const QueryRows& x, Span<double> radii, bool sort_results = false,
                                 const Execution& execution = {}) const;
  /// As above, with one `radius` for all queries.
  NeighborLists radius_neighbors(const QueryRows& x, double radius, bool sort_results = false,
                                 const Execution& execution = {}) const {
    return radius_neighbors(x, {&radius, 1}, sort_results, execution);
  }

  /// The model type in saved files.
  static constexpr const char* kind = "neighbors.NearestNeighbors";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    TrainingData::fields(self.training, visit);
    visit("n_neighbors", self.n_neighbors);
  }
};

/// Indexes the training samples.
/// @param x Of shape (n_samples, n_features), or (n_samples, n_samples) for precomputed distances.
///   The model retains it: pass Matrix(view) for a copy, or use Matrix::wrap to avoid one.
/// @param options The metric and the default number of neighbors.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if `x` or an option is invalid.
NeighborsModel fit_neighbors(Matrix x, const NeighborsOptions& options,
                             const Execution& execution = {});

/// The weight of a neighbor's vote.
enum class NeighborWeights : std::uint8_t {
  uniform = 0,   ///< Equal weights.
  distance = 1,  ///< 1 / distance. If any neighbors are at distance 0, only they vote.
};

/// The parameters of a prediction. They can differ from those of the fit.
struct VoteOptions {
  std::int64_t n_neighbors = 5;                        ///< The number of neighbors that vote.
  NeighborWeights weights = NeighborWeights::uniform;  ///< Their weights.
};

/// The parameters that the classifier and the regressor share.
struct KNeighborsOptions {
  Distance distance;  ///< The metric.
  VoteOptions vote;   ///< The default for predictions.
};

/// The base of the classifier and the regressor.
struct KNeighborsModel : NeighborsModel {
  NeighborWeights weights = NeighborWeights::uniform;  ///< The default weights of the votes.

  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    NeighborsModel::fields(self, visit);
    // "by_distance" is the file format's name for NeighborWeights: 1 for `distance`, and 0 for
    // `uniform`.
    visit("by_distance", self.weights);
  }
};

/// The parameters of fit_kneighbors_classifier.
struct KNeighborsClassifierOptions : KNeighborsOptions {
  /// Whether to retain only the samples that define the decision boundary (Hart 1968). Each sample
  /// that the retained ones misclassify is retained, in order, until a pass finds none.
  bool condense = false;
};

/// A k-nearest neighbors classifier.
struct KNeighborsClassifierModel : KNeighborsModel {
  /// The highest class index of the training samples, plus 1.
  std::int64_t n_classes = 0;
  /// The class of each retained sample, of shape (n_retained,).
  std::vector<std::int32_t> class_indices;

  /// Predicts the class with the highest total weight among the neighbors.
  /// @param x The queries.
  /// @param vote Overrides `n_neighbors` and `weights`.
  /// @param execution Threads, cancellation and progress.
  /// @return Class indices, of shape (n_queries,).
  /// @throws InvalidArgument if `x` or the number of neighbors is invalid.
  std::vector<std::int32_t> predict(const QueryRows& x, std::optional<VoteOptions> vote = {},
                                    const Execution& execution = {}) const;
  /// Computes each class's fraction of the votes. Parameters and exceptions are as for `predict`.
  /// @return float64 probabilities, of shape (n_queries, n_classes).
  Matrix predict_proba(const QueryRows& x, std::optional<VoteOptions> vote = {},
                       const Execution& execution = {}) const;

  /// The model type in saved files.
  static constexpr const char* kind = "neighbors.KNeighborsClassifier";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    KNeighborsModel::fields(self, visit);
    visit("n_classes", self.n_classes);
    visit("classes", self.class_indices);
  }
};

/// Fits a k-nearest neighbors classifier.
/// @param x The training samples, as for fit_neighbors.
/// @param y Class indices in [0, n_samples), of shape (n_samples,).
/// @param options The metric, the default vote, and whether to condense.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if `x`, `y` or an option is invalid.
/// @throws InsufficientMemory if condensing would exceed the memory limit.
KNeighborsClassifierModel fit_kneighbors_classifier(Matrix x, Span<std::int32_t> y,
                                                    const KNeighborsClassifierOptions& options,
                                                    const Execution& execution = {});

/// A k-nearest neighbors regressor.
struct KNeighborsRegressorModel : KNeighborsModel {
  /// Of shape (n_samples, n_outputs).
  Matrix targets;

  /// Predicts the weighted mean of the neighbors' targets.
  /// @param x The queries.
  /// @param vote Overrides `n_neighbors` and `weights`.
  /// @param execution Threads, cancellation and progress.
  /// @return Predictions of shape (n_queries, n_outputs), with the dtype of `targets`.
  /// @throws InvalidArgument if `x` or the number of neighbors is invalid.
  Matrix predict(const QueryRows& x, std::optional<VoteOptions> vote = {},
                 const Execution& execution = {}) const;

  /// The model type in saved files.
  static constexpr const char* kind = "neighbors.KNeighborsRegressor";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, field) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    KNeighborsModel::fields(self, visit);
    visit("targets", self.targets);
  }
};

/// Fits a k-nearest neighbors regressor.
/// @param x The training samples, as for fit_neighbors.
/// @param y Dense finite targets, of shape (n_samples, n_outputs). They are copied.
/// @param options The metric and the default vote.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if `x`, `y` or an option is invalid.
KNeighborsRegressorModel fit_kneighbors_regressor(Matrix x, const MatrixView& y,
                                                  const KNeighborsOptions& options,
                                                  const Execution& execution = {});

}  // namespace mlx::classic
