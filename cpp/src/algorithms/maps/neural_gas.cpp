// Neural gas (Martinetz and Schulten 1991). A sample x moves the prototype w of distance rank k by
// learning_rate * exp(-k / neighbor_range) * (x - w).
#include <algorithm>
#include <cmath>

#include "algorithms/maps/online_epoch.hpp"
#include "algorithms/maps/training_set.hpp"
#include "algorithms/maps/unit_pairs.hpp"
#include "base/checks.hpp"
#include "mlx/classic/gas.hpp"
#include "simd/maps.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

void check_neural_gas_options(const NeuralGasOptions& options) {
  base::check_argument(options.n_units >= 1 && options.n_units < std::int64_t{1} << 31,
                       "n_units must be in [1, 2^31), got ", options.n_units);
  for (const double rate : {options.initial_learning_rate, options.final_learning_rate})
    base::check_argument(rate > 0 && rate <= 1, "learning_rate must be in (0, 1], got ", rate);
  for (const double range : {options.initial_neighbor_range, options.final_neighbor_range}) {
    base::check_argument(range > 1e-100 && range < 1e100,
                         "neighbor_range must be in (1e-100, 1e100), got ", range);
  }
}

/// Competitive Hebbian learning: connects the two nearest units of each sample.
std::vector<std::int64_t> build_hebbian_edges(parallel::Executor& executor,
                                              const maps::TrainingSet& training_set,
                                              const Matrix& prototypes) {
  const maps::MapInput& input = training_set.input();
  const MatrixView x = input.matrix();
  const std::vector<maps::UnitPair> pairs =
      maps::find_two_nearest_units(executor, input, prototypes);
  // Sorted adjacency lists, in which each edge is stored at its lower unit.
  std::vector<std::vector<std::int32_t>> adjacency(prototypes.rows());
  for (std::size_t row = 0; row < pairs.size(); ++row) {
    const std::int32_t lower = std::min(pairs[row].best, pairs[row].second_best);
    const std::int32_t upper = std::max(pairs[row].best, pairs[row].second_best);
    if (lower < 0 || training_set.weights()[row] == 0) continue;
    const auto is_missing = [&](std::size_t j) { return std::isnan(x(row, j)); };
    const auto get_difference = [&](std::size_t j) {
      return prototypes(lower, j) - prototypes(upper, j);
    };
    if (input.has_missing() && !maps::supports_edge(x.cols(), is_missing, get_difference)) continue;
    std::vector<std::int32_t>& neighbors = adjacency[lower];
    const auto position = std::lower_bound(neighbors.begin(), neighbors.end(), upper);
    if (position == neighbors.end() || *position != upper) neighbors.insert(position, upper);
  }
  std::vector<std::int64_t> edges;
  for (std::size_t unit = 0; unit < adjacency.size(); ++unit) {
    for (const std::int32_t neighbor : adjacency[unit])
      edges.insert(edges.end(), {std::int64_t(unit), neighbor});
  }
  return edges;
}

}  // namespace

NeuralGasModel fit_neural_gas(const MatrixView& x, const NeuralGasOptions& options,
                              Span<double> sample_weight, const Execution& execution) {
  check_neural_gas_options(options);
  parallel::Executor executor(execution);
  const maps::TrainingSet training_set(executor, x, sample_weight, Metric::euclidean);
  const std::size_t n_units = options.n_units;
  // The default is at least 300 steps per unit.
  const std::size_t n_epochs =
      training_set.resolve_n_epochs(options.n_epochs, 300 * double(n_units), /*min_epochs=*/1);
  assignment::Codebook codebook(
      training_set.init_prototypes(options.initial_prototypes, n_units, options.seed).view(),
      Metric::euclidean);

  // The factors by which each step multiplies the learning rate and decay = 1 / neighbor_range.
  const double exponent = 1 / (double(n_epochs) * double(training_set.epoch_size()));
  const double rate_factor =
      std::pow(options.final_learning_rate / options.initial_learning_rate, exponent);
  const double decay_factor =
      std::pow(options.initial_neighbor_range / options.final_neighbor_range, exponent);
  // The size that RankNeighborhood::scratch requires.
  std::vector<std::int32_t> scratch(4 * (n_units + 4 * simd::kMaxLanes));
  simd::RankNeighborhood neighborhood{options.initial_learning_rate,
                                      1 / options.initial_neighbor_range, n_units, /*threshold=*/0,
                                      scratch.data()};
  const auto compute_learning_rates = [&](const double* distances, double* learning_rates) {
    // exp(-37) < 2^-53, so later ranks would move by less than the rounding error of the first.
    neighborhood.n_ranks = std::size_t(std::min(double(n_units), 1 + 37 / neighborhood.decay));
    simd::get_map_kernels().compute_rank_rates(distances, n_units, neighborhood, learning_rates);
    neighborhood.learning_rate *= rate_factor;
    neighborhood.decay *= decay_factor;
  };
  for (std::size_t epoch = 0; epoch < n_epochs; ++epoch) {
    maps::run_online_epoch(executor, x, training_set.draw_epoch_rows(options, epoch), codebook,
                           compute_learning_rates);
    executor.report_progress("epochs", epoch + 1, n_epochs);
  }
  NeuralGasModel model;
  training_set.finalize_model(codebook.to_dense(), x.dtype(), model);
  model.edges = build_hebbian_edges(executor, training_set, model.prototypes);
  return model;
}

}  // namespace mlx::classic
