#include "algorithms/maps/som_init.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "algorithms/maps/lattice.hpp"
#include "base/system_limits.hpp"
#include "data/resample.hpp"
#include "stats/principal_axes.hpp"

namespace mlx::classic::maps {
namespace {

/// The units' coordinates, of shape (n_axes, n_units). Each axis has a variance of about 1.
std::vector<std::vector<double>> embed_lattice(const Lattice& lattice) {
  constexpr double kTwoPi = 6.283185307179586;
  const Matrix positions = lattice.compute_positions();
  std::vector<std::vector<double>> axes, sine_axes;
  for (const bool is_horizontal : {lattice.cols >= lattice.rows, lattice.cols < lattice.rows}) {
    const auto length = double(is_horizontal ? lattice.cols : lattice.rows);
    if (length == 1) continue;
    axes.emplace_back();
    if (lattice.wrapped) sine_axes.emplace_back();
    for (std::int64_t unit = 0; unit < lattice.rows * lattice.cols; ++unit) {
      const std::int64_t row = unit / lattice.cols;
      const double fraction = ((is_horizontal ? positions(unit, 0) : double(row)) + 0.5) / length;
      if (lattice.wrapped) {
        // The phase shift keeps the cosines distinct, in case the data has no axis for the sines.
        const double angle = kTwoPi * (fraction + 0.2 / length);
        // A sinusoid of amplitude 1 has the variance 1 / 2.
        axes.back().push_back(std::sqrt(2) * std::cos(angle));
        sine_axes.back().push_back(std::sqrt(2) * std::sin(angle));
      } else {
        // A uniform distribution of width 1 has the variance 1 / 12.
        axes.back().push_back(std::sqrt(12) * (fraction - 0.5));
      }
    }
  }
  axes.insert(axes.end(), sine_axes.begin(), sine_axes.end());
  return axes;
}

data::DenseMatrix init_along_principal_axes(parallel::Executor& executor,
                                            data::DenseMatrix subsample, const Lattice& lattice) {
  const std::size_t n_features = subsample.cols();
  const std::vector<std::vector<double>> coordinates = embed_lattice(lattice);
  const stats::PrincipalAxes pca = stats::compute_principal_axes(
      executor, std::move(subsample), std::clamp<std::size_t>(coordinates.size(), 1, n_features));
  data::DenseMatrix prototypes(lattice.rows * lattice.cols, n_features);
  for (std::size_t unit = 0; unit < prototypes.rows(); ++unit) {
    for (std::size_t axis = 0; axis < std::min(coordinates.size(), n_features); ++axis) {
      const double score = coordinates[axis][unit] *
                           std::sqrt(pca.explained_variance_ratios[axis] * pca.total_variance);
      for (std::size_t j = 0; j < n_features; ++j) prototypes[unit][j] += score * pca.axes[axis][j];
    }
    for (std::size_t j = 0; j < n_features; ++j) prototypes[unit][j] += pca.mean[j];
  }
  return prototypes;
}

}  // namespace

data::DenseMatrix init_som_prototypes(parallel::Executor& executor, const TrainingSet& training_set,
                                      const SomOptions& options) {
  const std::size_t n_units = count_units(options.lattice);
  if (options.initial_prototypes.rows() > 0 || options.init == SomInit::random)
    return training_set.init_prototypes(options.initial_prototypes, n_units, options.seed);
  const std::size_t n_features = training_set.input().matrix().cols();
  // An estimate of 10 float64 arrays of shape (n_units, n_features + 4) during training.
  base::check_memory_limit(80 * double(n_units) * double(n_features + 4), "the map",
                           "use a smaller shape");
  // The PCA reads about 200,000 elements, in 256 to 2,048 rows if there are that many.
  const std::size_t subsample_size =
      std::min(training_set.epoch_size(), std::clamp<std::size_t>(200'000 / n_features, 256, 2048));
  const std::vector<std::size_t> rows =
      data::resample_rows(training_set.weights(), subsample_size, base::Random(/*seed=*/0));
  return init_along_principal_axes(executor, training_set.copy_imputed_rows(rows), options.lattice);
}

}  // namespace mlx::classic::maps
