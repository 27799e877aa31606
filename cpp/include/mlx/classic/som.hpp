// The self-organizing map (Kohonen 1982, 2013): prototypes on a lattice. With b(i) the
// best-matching unit of sample i and h a neighborhood function whose radius decays, training
// approaches
//
//   prototype_u = sum_i w_i h(u, b(i)) x_i / sum_i w_i h(u, b(i)).
//
// Cost: O(n_epochs * n_samples * n_units * n_features).
// Ties and missing values: see prototypes.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mlx/classic/prototypes.hpp"

namespace mlx::classic {

/// The arrangement of a lattice's units.
enum class LatticeType : std::uint8_t {
  rectangular,  ///< Four neighbors per unit.
  hexagonal     ///< Six neighbors per unit. Odd rows are shifted right by 0.5.
};

/// A grid of units in row-major order, in which adjacent units are at distance 1.
struct Lattice {
  /// The number of rows of units.
  std::int64_t rows = 10;
  /// The number of columns of units.
  std::int64_t cols = 10;
  /// A wrapped hexagonal lattice needs one row or an even number of rows.
  LatticeType type = LatticeType::rectangular;
  /// Whether opposite borders are adjacent, as on a torus.
  bool wrapped = false;

  /// Computes the units' coordinates in the plane.
  /// @return (n_units, 2), with x before y.
  /// @throws InvalidArgument if the fields are invalid.
  Matrix compute_positions() const;
};

/// The neighborhood function of the lattice distance d, for the radius r.
enum class Neighborhood : std::uint8_t {
  gaussian,      ///< exp(-d^2 / (2 r^2)).
  cut_gaussian,  ///< The same for d <= r, otherwise 0.
  bubble,        ///< 1 for d <= r, otherwise 0.
  epanechnikov   ///< 1 - d^2 / r^2 for d <= r, otherwise 0.
};

/// When the prototypes are updated.
enum class SomTraining : std::uint8_t {
  batch,  ///< After each epoch.
  online  ///< After each sample.
};

/// How the initial prototypes are chosen.
enum class SomInit : std::uint8_t {
  pca,    ///< A regular grid along the principal axes.
  random  ///< Random samples.
};

/// The options of fit_som and partial_fit.
struct SomOptions : ShuffleOptions {
  /// The arrangement of the units.
  Lattice lattice;
  /// The neighborhood function.
  Neighborhood neighborhood = Neighborhood::gaussian;
  /// Either euclidean or cosine.
  Metric metric = Metric::euclidean;
  /// Unset: 10, or for online training at least enough for 500 steps per unit.
  std::optional<std::int64_t> n_epochs;
  /// The radius decays geometrically from this. Unset: derived from `lattice` and `neighborhood`.
  std::optional<double> initial_radius;
  /// The radius at the end of training. Unset: derived from `lattice` and `neighborhood`.
  std::optional<double> final_radius;
  /// Batch or online training.
  SomTraining training = SomTraining::batch;
  /// The initial learning rate of online training, in (0, 1]. It decays to 1/50 of this.
  double learning_rate = 0.5;
  /// The initialization method.
  SomInit init = SomInit::pca;
  /// (n_units, n_features). Unless empty, it is used instead of the result of `init`.
  MatrixView initial_prototypes;
};

/// A fitted self-organizing map. Its edges connect the adjacent units of the lattice.
struct SomModel : Prototypes {
  /// The arrangement of the units.
  Lattice lattice;
  /// The number of samples processed, over all epochs.
  std::int64_t n_steps = 0;
  /// Whether fit_som has completed, so that partial_fit uses the final radius and learning rate.
  bool schedule_completed = false;

  /// Computes the unified distance matrix.
  /// @return (n_units) mean distances from each prototype to those of the adjacent units.
  /// @throws InvalidArgument if the fields are inconsistent.
  std::vector<double> compute_u_matrix() const;

  /// Measures how well the lattice preserves the topology of samples.
  /// @param x,sample_weight,execution As for quantization_error.
  /// @return The weighted fraction of samples whose two nearest units are not adjacent. Diagonal
  ///   neighbors count as adjacent.
  /// @throws InvalidArgument as quantization_error does.
  double topographic_error(const MatrixView& x, Span<double> sample_weight = {},
                           const Execution& execution = {}) const;

  /// Identifies the model type in archives.
  static constexpr const char* kind = "maps.SelfOrganizingMap";
  /// @throws InvalidArgument if the fields are inconsistent.
  void validate() const;
  /// Calls visit(name, member) for each saved field.
  template <class Self, class Visit>
  static void fields(Self& self, Visit&& visit) {
    Prototypes::fields(self, visit);
    visit("rows", self.lattice.rows);
    visit("cols", self.lattice.cols);
    // "hexagonal" is the file format's name for LatticeType: 1 for `hexagonal`, and 0 for
    // `rectangular`.
    visit("hexagonal", self.lattice.type);
    visit("wrapped", self.lattice.wrapped);
    visit("n_steps_", self.n_steps);
    // "settled" is the file format's name for a completed training schedule.
    visit("settled", self.schedule_completed);
  }
};

/// Trains a self-organizing map.
/// @param x (n_samples, n_features), dense. NaN is a missing value.
/// @param options See SomOptions.
/// @param sample_weight (n_samples), or empty for weights of 1.
/// @param execution Threads, cancellation and progress.
/// @return The fitted model.
/// @throws InvalidArgument if an argument is invalid.
SomModel fit_som(const MatrixView& x, const SomOptions& options = {},
                 Span<double> sample_weight = {}, const Execution& execution = {});

/// Trains online for one epoch on `x`. The radius and the learning rate have their final values
/// after 500 steps per unit, or after fit_som.
/// @param model The previous result, or a default-constructed model for the first batch.
/// @param x,options,sample_weight,execution As for fit_som.
/// @return The updated model.
/// @throws InvalidArgument if an argument is invalid, or lattice or metric differ from `model`.
SomModel partial_fit(const SomModel& model, const MatrixView& x, const SomOptions& options,
                     Span<double> sample_weight = {}, const Execution& execution = {});

// The steps of distributed batch training. See chunks.hpp.

/// Computes the sufficient statistics of a chunk. Those of several chunks are added elementwise.
/// @param model The current prototypes.
/// @param x,sample_weight,execution As for fit_som. Outliers are not excluded.
/// @param origin (n_features) a point within the data, such as the median. Ignored for the cosine
///     metric.
/// @return (n_units, 2 * n_features). Each row has one unit's weighted sum of (sample - origin),
///   then the total weight of the observed values of each feature.
/// @throws InvalidArgument if an argument is invalid.
Matrix accumulate(const SomModel& model, const MatrixView& x, Span<double> origin,
                  Span<double> sample_weight = {}, const Execution& execution = {});

/// Completes one batch epoch.
/// @param model,origin The arguments that were passed to accumulate.
/// @param sums The results of accumulate, summed over all chunks.
/// @param epoch The index of the epoch, in [0, options.n_epochs).
/// @param options,execution As for fit_som.
/// @return The next model, with float64 prototypes.
/// @throws InvalidArgument if an argument is invalid.
SomModel update(const SomModel& model, const MatrixView& sums, Span<double> origin,
                std::int64_t epoch, const SomOptions& options, const Execution& execution = {});

/// Computes the distances that the outlier rule (outliers.hpp) needs for a chunk.
/// @param x (n_samples, n_features), dense. NaN is a missing value.
/// @param origin (n_features) the point from which the distances are measured.
/// @return (n_samples) squared Euclidean distances to `origin`, summed over the observed features.
/// @throws InvalidArgument if the shapes do not match.
std::vector<double> compute_masked_squared_distances(const MatrixView& x, Span<double> origin);

}  // namespace mlx::classic
