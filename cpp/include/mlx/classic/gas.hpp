// Neural gas (Martinetz and Schulten 1991) and growing neural gas (Fritzke 1995): online vector
// quantizers that minimize the Euclidean quantization error and also learn a graph of their units.
// Cost: O(n_steps * n_units * n_features).
// Ties and missing values: see prototypes.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/prototypes.hpp"

namespace mlx::classic {

/// A sample x moves the prototype w of distance rank k by
/// learning_rate * exp(-k / neighbor_range) * (x - w). Both parameters decay geometrically.
struct NeuralGasOptions : ShuffleOptions {
  /// The number of prototypes.
  std::int64_t n_units = 100;
  /// Unset: at least 1, and enough for 300 steps per unit.
  std::optional<std::int64_t> n_epochs;
  /// The learning rate of the first step, in (0, 1].
  double initial_learning_rate = 0.5;
  /// The learning rate of the last step, in (0, 1].
  double final_learning_rate = 0.005;
  /// The neighbor range of the first step.
  double initial_neighbor_range = 10;
  /// The neighbor range of the last step.
  double final_neighbor_range = 0.01;
  /// (n_units, n_features). If empty, random samples are used.
  MatrixView initial_prototypes;
};

/// A fitted neural gas. An edge connects the two nearest units of each training sample.
struct NeuralGasModel : Prototypes {
  /// Identifies the model type in archives.
  static constexpr const char* kind = "maps.NeuralGas";
};

/// Trains a neural gas.
/// @param x (n_samples, n_features), dense. NaN is a missing value.
/// @param options See NeuralGasOptions.
/// @param sample_weight (n_samples), or empty for weights of 1.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if an argument is invalid.
NeuralGasModel fit_neural_gas(const MatrixView& x, const NeuralGasOptions& options = {},
                              Span<double> sample_weight = {}, const Execution& execution = {});

/// The options of a growing neural gas. Its first two units are the first two samples of an epoch.
struct GrowingGasOptions : ShuffleOptions {
  /// The maximum number of prototypes.
  std::int64_t max_units = 100;
  /// Unset: at least 1, and enough for 3 * insert_every * max_units steps.
  std::optional<std::int64_t> n_epochs;
  /// The number of steps between insertions, which are next to the unit with the largest error.
  std::int64_t insert_every = 100;
  /// The learning rate of the best-matching unit.
  double learning_rate = 0.1;
  /// The learning rate of that unit's neighbors in the graph.
  double neighbor_rate = 0.006;
  /// An edge whose age exceeds this is removed. Its age increases when one of its units is the
  /// best-matching unit, and is reset to 0 when the other is also the second best.
  std::int64_t max_age = 50;
  /// The factor on the errors of the two units between which a unit is inserted.
  double split_decay = 0.5;
  /// The factor on all errors in each step.
  double error_decay = 0.9995;
};

/// A fitted growing neural gas, with the state that partial_fit continues from.
struct GrowingGasModel : Prototypes {
  /// The number of samples processed, over all epochs.
  std::int64_t n_steps = 0;
  /// (n_units) decayed sums of squared distances.
  std::vector<double> errors;
  /// (n_edges) ages of `edges`.
  std::vector<std::int64_t> ages;

  /// Identifies the model type in archives.
  static constexpr const char* kind = "maps.GrowingNeuralGas";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    Prototypes::fields(self, visit);
    visit("n_steps_", self.n_steps);
    visit("errors", self.errors);
    visit("ages", self.ages);
  }
};

/// Trains a growing neural gas.
/// @param x,sample_weight,execution As for fit_neural_gas.
/// @param options See GrowingGasOptions.
/// @return The fitted model.
/// @throws InvalidArgument if an argument is invalid.
GrowingGasModel fit_growing_gas(const MatrixView& x, const GrowingGasOptions& options = {},
                                Span<double> sample_weight = {}, const Execution& execution = {});

/// Trains for one epoch on `x`.
/// @param model The previous result, or a default-constructed model for the first batch.
/// @param x,options,sample_weight,execution As for fit_growing_gas.
/// @return The updated model.
/// @throws InvalidArgument if an argument is invalid.
GrowingGasModel partial_fit(const GrowingGasModel& model, const MatrixView& x,
                            const GrowingGasOptions& options, Span<double> sample_weight = {},
                            const Execution& execution = {});

}  // namespace mlx::classic
