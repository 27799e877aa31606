// Growing neural gas (Fritzke 1995). Each sample moves its best-matching unit and that unit's
// neighbors, renews the edge to the second-best unit, and adds its squared distance to the best
// unit's error. New units are inserted periodically where the error is largest.
#include <algorithm>
#include <optional>
#include <utility>

#include "algorithms/maps/gas_graph.hpp"
#include "algorithms/maps/online_epoch.hpp"
#include "algorithms/maps/training_set.hpp"
#include "algorithms/maps/unit_pairs.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "base/tie_breaking.hpp"
#include "data/shape_checks.hpp"
#include "mlx/classic/gas.hpp"

namespace mlx::classic {
namespace {

void check_growing_gas_options(const GrowingGasOptions& options) {
  base::check_argument(options.max_units >= 2 && options.max_units < std::int64_t{1} << 31,
                       "max_units must be in [2, 2^31), got ", options.max_units);
  base::check_at_least("insert_every", options.insert_every, 1);
  base::check_at_least("max_age", options.max_age, 1);
  for (const auto& [name, value] : {std::pair("learning_rate", options.learning_rate),
                                    {"neighbor_rate", options.neighbor_rate},
                                    {"split_decay", options.split_decay},
                                    {"error_decay", options.error_decay}})
    base::check_argument(value >= 0 && value <= 1, name, " must be in [0, 1], got ", value);
}

class GrowingGasState {
 public:
  /// `capacity` is the maximum number of units during training.
  GrowingGasState(const GrowingGasModel& model, const GrowingGasOptions& options,
                  std::size_t capacity)
      : options_(options),
        codebook_(model.prototypes, model.metric, capacity),
        graph_(model),
        errors_(model.errors),
        distances_(codebook_.padded_size(), 0.0),
        n_steps_(model.n_steps) {}

  std::int64_t n_steps() const { return n_steps_; }
  const assignment::Codebook& codebook() const { return codebook_; }

  void run_step(MatrixView x, std::size_t row) {
    const std::size_t n_units = codebook_.size();
    codebook_.read_sample(x, row, sample_);
    codebook_.compute_distances(sample_, /*first_unit=*/0, n_units, distances_.data());
    const std::size_t best = assignment::find_best_unit(distances_.data(), n_units);
    const std::size_t second_best =
        assignment::find_second_best_unit(distances_.data(), n_units, best);
    const bool updates_edges = should_connect(best, second_best);

    if (updates_edges) graph_.increment_ages(best);
    errors_[best] += distances_[best] / error_scale_;
    codebook_.update_unit(best, options_.learning_rate, sample_);
    for (const Edge& edge : graph_.get_edges(best))
      codebook_.update_unit(edge.neighbor, options_.neighbor_rate, sample_);
    if (updates_edges) graph_.set_edge(best, second_best, /*age=*/0);
    remove_expired_edges(best);

    if (++n_steps_ % options_.insert_every == 0 &&
        std::int64_t(codebook_.size()) < options_.max_units)
      insert_unit();
    error_scale_ *= options_.error_decay;
    // Reset the scale long before dividing by it could overflow.
    if (error_scale_ < 1e-9) apply_error_scale();
  }

  /// Stores the edges, the errors and the step count.
  void store_training_state(GrowingGasModel& model) {
    apply_error_scale();
    graph_.store_edges(model);
    model.errors = errors_;
    model.n_steps = n_steps_;
  }

 private:
  using Edge = maps::GasGraph::Edge;

  bool should_connect(std::size_t best, std::size_t second_best) {
    if (!sample_.has_missing() || graph_.get_edges(best).empty()) return true;
    const auto is_missing = [&](std::size_t j) { return sample_.mask[j] == 0; };
    const auto get_difference = [&](std::size_t j) {
      return codebook_.get_coordinate(best, j) - codebook_.get_coordinate(second_best, j);
    };
    return maps::supports_edge(codebook_.n_dims(), is_missing, get_difference);
  }

  /// Removes the edges of `unit` older than max_age, and the neighbors that this leaves isolated.
  void remove_expired_edges(std::size_t unit) {
    std::vector<std::size_t> isolated_units;
    for (std::size_t i = graph_.get_edges(unit).size(); i-- > 0;) {
      const Edge edge = graph_.get_edges(unit)[i];
      if (edge.age <= options_.max_age) continue;
      graph_.remove_edge(unit, edge.neighbor);
      if (graph_.get_edges(edge.neighbor).empty()) isolated_units.push_back(edge.neighbor);
    }
    // The order is descending, so a removal does not change the remaining indices.
    for (const std::size_t isolated : isolated_units) {
      graph_.remove_unit(isolated);
      codebook_.remove_unit(isolated);
      errors_[isolated] = errors_.back();
      errors_.pop_back();
    }
  }

  /// Splits the edge from the unit with the largest error to its neighbor with the largest error.
  void insert_unit() {
    const std::size_t max_error_unit = base::find_argmax(errors_), new_unit = errors_.size();
    const std::vector<Edge>& edges = graph_.get_edges(max_error_unit);
    if (edges.empty()) return;
    const auto has_lower_error = [&](const Edge& a, const Edge& b) {
      return errors_[a.neighbor] < errors_[b.neighbor];
    };
    const std::size_t max_error_neighbor =
        std::max_element(edges.begin(), edges.end(), has_lower_error)->neighbor;
    codebook_.append_midpoint(max_error_unit, max_error_neighbor);
    graph_.append_unit();
    graph_.remove_edge(max_error_unit, max_error_neighbor);
    for (const std::size_t endpoint : {max_error_unit, max_error_neighbor}) {
      graph_.set_edge(endpoint, new_unit, /*age=*/0);
      errors_[endpoint] *= options_.split_decay;
    }
    errors_.push_back(errors_[max_error_unit]);
  }

  void apply_error_scale() {
    for (double& error : errors_) error *= error_scale_;
    error_scale_ = 1;
  }

  const GrowingGasOptions& options_;
  assignment::Codebook codebook_;
  maps::GasGraph graph_;
  /// The actual errors are these times `error_scale_`, so that decaying them takes constant time.
  std::vector<double> errors_;
  double error_scale_ = 1;
  assignment::MaskedSample sample_;
  base::Buffer<double> distances_;
  std::int64_t n_steps_;
};

/// Continues from `model`, which may be empty.
GrowingGasModel train_growing_gas(GrowingGasModel model, MatrixView x,
                                  const GrowingGasOptions& options,
                                  std::optional<std::int64_t> requested_epochs,
                                  Span<double> sample_weight, const Execution& execution) {
  check_growing_gas_options(options);
  parallel::Executor executor(execution);
  const maps::TrainingSet training_set(executor, x, sample_weight, Metric::euclidean);
  const auto insert_every = double(options.insert_every), max_units = double(options.max_units);
  // The default is 3 times the number of steps that inserting max_units units takes.
  const std::size_t n_epochs = training_set.resolve_n_epochs(
      requested_epochs, 3 * insert_every * max_units, /*min_epochs=*/1);
  const DType dtype = model.n_units() == 0 ? x.dtype() : model.prototypes.dtype();
  if (model.n_units() == 0) {
    const std::vector<std::size_t> rows = training_set.draw_epoch_rows(options, /*stream=*/0);
    model.prototypes =
        Matrix(training_set.copy_imputed_rows({rows[0], rows[1 % rows.size()]}).view());
    model.errors.resize(2);
  }
  const double n_insertions = double(n_epochs) * double(training_set.epoch_size()) / insert_every;
  const double capacity = std::min(max_units, double(model.n_units()) + 1 + n_insertions);
  // Per unit: 3 float64 copies of its prototype, and about 100 bytes for its edges and error.
  base::check_memory_limit(capacity * (24 * double(x.cols()) + 100), "the growing neural gas",
                           "lower max_units");
  GrowingGasState state(model, options, std::size_t(capacity));
  for (std::size_t epoch = 0; epoch < n_epochs; ++epoch) {
    const std::vector<std::size_t> rows = training_set.draw_epoch_rows(options, state.n_steps());
    maps::for_each_step(executor, x, rows, std::size_t(capacity),
                        [&](std::size_t i) { state.run_step(x, rows[i]); });
    executor.report_progress("epochs", epoch + 1, n_epochs);
  }
  state.store_training_state(model);
  training_set.finalize_model(state.codebook().to_dense(), dtype, model);
  return model;
}

}  // namespace

GrowingGasModel fit_growing_gas(const MatrixView& x, const GrowingGasOptions& options,
                                Span<double> sample_weight, const Execution& execution) {
  return train_growing_gas({}, x, options, options.n_epochs, sample_weight, execution);
}

GrowingGasModel partial_fit(const GrowingGasModel& model, const MatrixView& x,
                            const GrowingGasOptions& options, Span<double> sample_weight,
                            const Execution& execution) {
  if (model.n_units() > 0) {
    model.validate();
    data::check_dense_shape(x, model.prototypes.cols());
  }
  return train_growing_gas(model, x, options, /*requested_epochs=*/1, sample_weight, execution);
}

void GrowingGasModel::validate() const {
  Prototypes::validate();
  base::check_argument(metric == Metric::euclidean, "metric must be 'euclidean', got '",
                       to_string(metric), "'");
  base::check_argument(n_units() >= 2, "prototypes_ must have at least 2 rows, got ", n_units());
  base::check_argument(errors.size() == n_units(), "errors must have n_units = ", n_units(),
                       " elements, got ", errors.size());
  base::check_argument(2 * ages.size() == edges.size(),
                       "ages must have n_edges = ", edges.size() / 2, " elements, got ",
                       ages.size());
  base::check_indices("ages", ages, std::size_t{1} << 62);
  base::check_argument(n_steps >= 0 && n_steps < std::int64_t{1} << 62,
                       "n_steps_ must be in [0, 2^62), got ", n_steps);
}

}  // namespace mlx::classic
