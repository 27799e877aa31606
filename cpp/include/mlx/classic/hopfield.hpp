// The Hopfield network (Hopfield 1982), an associative memory with one unit per feature. With
// states s of +1 and -1, the weight matrix W is the sum of the patterns' outer products divided by
// n_features, with a zero diagonal. Recall sets each unit in turn to the sign of its element of
// W s, which never increases the energy -s'Ws / 2.
//
// A unit whose element of W s is 0 retains its state. Cost: n_features^2 per pattern and per cue.
#pragma once

#include <cstdint>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// A Hopfield network. In a query, each value is rounded to the nearer of 1 and `off_value`. A
/// value that is midway, or NaN, is unknown.
struct HopfieldModel {
  /// (n_features, n_features) W times n_features. The values are integers, so ties are exact.
  Matrix outer_product_sum;
  double off_value = -1;        ///< The value that represents the state -1 in the data: -1 or 0.
  std::int64_t n_patterns = 0;  ///< The number of stored patterns.

  /// Computes the fixed point that each cue converges to.
  /// @param x Dense cues, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Values of 1 and `off_value`, with the shape and dtype of `x`.
  /// @throws InvalidArgument if `x` has the wrong shape or contains infinity.
  Matrix recall(const MatrixView& x, const Execution& execution = {}) const;

  /// Computes the energy of each state. Unknown values contribute 0.
  /// @param x Dense states, of shape (n_queries, n_features).
  /// @param execution Threads and cancellation.
  /// @return Shape (n_queries,).
  /// @throws InvalidArgument if `x` has the wrong shape or contains infinity.
  std::vector<double> energy(const MatrixView& x, const Execution& execution = {}) const;

  /// Identifies the type in an archive.
  static constexpr const char* kind = "neural_network.Hopfield";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    // The saved names are part of the file format, so they differ from the members' names.
    visit("agreements", self.outer_product_sum);
    visit("off", self.off_value);
    visit("n_patterns_", self.n_patterns);
  }
};

/// Stores patterns in a new network.
/// @param x Dense patterns, of shape (n_patterns, n_features). The values are 1 and -1, or 1 and 0.
/// @param execution Threads and cancellation.
/// @return The fitted model.
/// @throws InvalidArgument if `x` is empty or contains any other value.
HopfieldModel fit_hopfield(const MatrixView& x, const Execution& execution = {});

/// Stores additional patterns.
/// @param model A fitted model, or a default-constructed one to start from scratch.
/// @return The updated model.
/// @throws InvalidArgument as fit_hopfield does, or if the arguments do not match `model`.
/// @see fit_hopfield for the other parameters.
HopfieldModel partial_fit(const HopfieldModel& model, const MatrixView& x,
                          const Execution& execution = {});

}  // namespace mlx::classic
