// The model that self-organizing maps and neural gases share: a graph of *units*, each of which has
// a prototype vector.
//
// A sample's best-matching unit has the nearest prototype over the sample's observed features. NaN
// is a missing value, and an all-missing sample has the label -1.
// Under the Euclidean metric, outliers (outliers.hpp) get labels and hits but move no prototype,
// unless they form a cluster of at least five distinct samples.
// Cost: O(n_samples * n_units * n_features) per call.
// Ties: of equally near units, the lowest index wins.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"
#include "mlx/classic/metric.hpp"

namespace mlx::classic {

/// The base of SomModel, NeuralGasModel and GrowingGasModel.
struct Prototypes {
  /// Either euclidean or cosine.
  Metric metric = Metric::euclidean;
  /// (n_units, n_features). Of unit length for the cosine metric.
  Matrix prototypes;
  /// (n_edges, 2) in row-major order. Each edge has its lower unit first, and the edges are sorted.
  std::vector<std::int64_t> edges;
  /// The best-matching unit of each sample of the last training call.
  std::vector<std::int32_t> labels;
  /// (n_units) total weight of those samples at each unit.
  std::vector<double> hits;

  /// The number of units, which is 0 before training.
  std::size_t n_units() const { return prototypes.rows(); }

  /// Finds the best-matching units.
  /// @param x (n_samples, n_features), dense.
  /// @param execution Threads and cancellation.
  /// @return Unit indices, of shape (n_samples,).
  /// @throws InvalidArgument if `x` has the wrong shape, or a value that is infinite or so large
  ///     that distances overflow.
  std::vector<std::int32_t> predict(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the distance from each sample to each prototype, over the observed features.
  /// @param x,execution As for predict.
  /// @return (n_samples, n_units).
  /// @throws InvalidArgument as predict does.
  Matrix transform(const MatrixView& x, const Execution& execution = {}) const;

  /// Fills missing values from the best-matching prototype, which for the cosine metric is scaled
  /// to the sample's norm. An all-missing sample gets the mean of the prototypes, weighted by
  /// `hits`.
  /// @param x,execution As for predict.
  /// @return A copy of `x` without NaN.
  /// @throws InvalidArgument as predict does.
  Matrix impute(const MatrixView& x, const Execution& execution = {}) const;

  /// Measures how closely the prototypes represent samples.
  /// @param x,execution As for predict.
  /// @param sample_weight (n_samples), or empty for weights of 1.
  /// @return The weighted mean distance to the best-matching unit.
  /// @throws InvalidArgument as predict does, or if `sample_weight` is invalid.
  double quantization_error(const MatrixView& x, Span<double> sample_weight = {},
                            const Execution& execution = {}) const;

  /// Counts how often unit i is directly followed by unit j.
  /// @param sequence Labels in time order. A label of -1 interrupts the sequence.
  /// @return (n_units, n_units) in row-major order.
  /// @throws InvalidArgument if a label is out of range.
  std::vector<std::int64_t> count_transitions(Span<std::int32_t> sequence) const;

  /// Finds the connected components of the graph.
  /// @return (n_units) component indices, numbered by first occurrence.
  /// @throws InvalidArgument if `edges` has an index that is out of range.
  std::vector<std::int64_t> find_connected_components() const;

  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    visit("metric", self.metric);
    visit("prototypes_", self.prototypes);
    visit("edges_", self.edges);
    visit("labels_", self.labels);
    visit("hits_", self.hits);
  }
};

/// The sample order of online training. If the weights are small integers, an epoch repeats each
/// sample that many times. Otherwise it draws samples in proportion to their weights.
struct ShuffleOptions {
  /// Whether each epoch has a random order, rather than that of the input.
  bool shuffle = true;
  /// Seeds all random choices.
  std::uint64_t seed = 0;
};

}  // namespace mlx::classic
