// Fits self-organizing maps. In online training, a sample x with the best-matching unit b moves
// each prototype w_u by learning_rate * h(u, b) * (x - w_u). som_batch.hpp has batch training.
#include "mlx/classic/som.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "algorithms/maps/lattice.hpp"
#include "algorithms/maps/online_epoch.hpp"
#include "algorithms/maps/som_batch.hpp"
#include "algorithms/maps/som_init.hpp"
#include "algorithms/maps/som_schedule.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"

namespace mlx::classic {
namespace {

/// Kohonen's recommendation for online training.
constexpr double kStepsPerUnit = 500;

/// The schedule ends when model.n_steps is `total_steps`. If model.schedule_completed is set, every
/// step uses the final radius and learning rate.
void train_som_online(parallel::Executor& executor, const maps::TrainingSet& training_set,
                      const SomOptions& options, const maps::SomSchedule& schedule,
                      std::size_t n_epochs, double total_steps, assignment::Codebook& codebook,
                      SomModel& model) {
  // Tabulating a kernel costs as much as several steps, so the schedule is piecewise constant, with
  // up to 256 stages.
  const auto steps_per_stage = std::int64_t(std::ceil(total_steps / 256));
  std::int64_t stage = -1;
  std::optional<maps::NeighborhoodKernel> kernel;
  double learning_rate = 0;
  const auto compute_learning_rates = [&](const double* distances, double* learning_rates) {
    if (const std::int64_t new_stage = model.n_steps++ / steps_per_stage; new_stage != stage) {
      stage = new_stage;
      const double last_stage_start = std::max(total_steps - double(steps_per_stage), 1.0);
      const double progress =
          model.schedule_completed ? 1 : double(stage * steps_per_stage) / last_stage_start;
      kernel = schedule.make_kernel(progress);
      learning_rate = schedule.compute_learning_rate(progress);
    }
    kernel->compute_learning_rates(assignment::find_best_unit(distances, codebook.size()),
                                   learning_rate, learning_rates);
  };
  for (std::size_t epoch = 0; epoch < n_epochs; ++epoch) {
    maps::run_online_epoch(executor, training_set.input().matrix(),
                           training_set.draw_epoch_rows(options, model.n_steps), codebook,
                           compute_learning_rates);
    executor.report_progress("epochs", epoch + 1, n_epochs);
  }
}

std::string format_map_parameters(const Lattice& lattice, Metric metric) {
  return base::format_message("shape=(", lattice.rows, ", ", lattice.cols, "), lattice='",
                              maps::is_hexagonal(lattice) ? "hexagonal" : "rectangular",
                              "', wrap=", lattice.wrapped ? "True" : "False", ", metric='",
                              to_string(metric), "'");
}

}  // namespace

SomModel fit_som(const MatrixView& x, const SomOptions& options, Span<double> sample_weight,
                 const Execution& execution) {
  parallel::Executor executor(execution);
  const maps::SomSchedule schedule(options);
  const maps::TrainingSet training_set(executor, x, sample_weight, options.metric);
  data::DenseMatrix prototypes = maps::init_som_prototypes(executor, training_set, options);
  SomModel model;
  model.lattice = options.lattice;
  model.edges = maps::build_lattice_edges(model.lattice);
  if (options.training == SomTraining::batch) {
    maps::train_som_batch(executor, training_set, options, std::move(prototypes), model);
  } else {
    const std::size_t n_epochs = training_set.resolve_n_epochs(
        options.n_epochs, kStepsPerUnit * double(prototypes.rows()), maps::kDefaultSomEpochs);
    // The limit of 1e18 keeps the step counts within int64.
    const double total_steps = std::min(double(n_epochs) * double(training_set.epoch_size()), 1e18);
    assignment::Codebook codebook(prototypes.view(), options.metric, /*capacity=*/0,
                                  training_set.estimate_origin());
    train_som_online(executor, training_set, options, schedule, n_epochs, total_steps, codebook,
                     model);
    training_set.finalize_model(codebook.to_dense(), x.dtype(), model);
  }
  model.schedule_completed = true;
  return model;
}

SomModel partial_fit(const SomModel& model, const MatrixView& x, const SomOptions& options,
                     Span<double> sample_weight, const Execution& execution) {
  parallel::Executor executor(execution);
  SomOptions online_options = options;
  online_options.training = SomTraining::online;
  const maps::SomSchedule schedule(online_options);
  const maps::TrainingSet training_set(executor, x, sample_weight, options.metric);
  const bool is_first_batch = model.n_units() == 0;
  SomModel updated = model;
  if (is_first_batch) {
    updated.prototypes = Matrix(maps::init_som_prototypes(executor, training_set, options).view());
    updated.lattice = options.lattice;
    updated.edges = maps::build_lattice_edges(updated.lattice);
  } else {
    model.validate();
    data::check_dense_shape(x, model.prototypes.cols());
    const Lattice &expected = model.lattice, &actual = options.lattice;
    if (actual.rows != expected.rows || actual.cols != expected.cols ||
        actual.type != expected.type || actual.wrapped != expected.wrapped ||
        options.metric != model.metric) {
      base::throw_error(
          "shape, lattice, wrap and metric cannot change between calls of partial_fit: expected ",
          format_map_parameters(expected, model.metric), ", got ",
          format_map_parameters(actual, options.metric));
    }
  }
  assignment::Codebook codebook(updated.prototypes, options.metric);
  train_som_online(executor, training_set, options, schedule, /*n_epochs=*/1,
                   kStepsPerUnit * double(codebook.size()), codebook, updated);
  training_set.finalize_model(codebook.to_dense(),
                              is_first_batch ? x.dtype() : model.prototypes.dtype(), updated);
  return updated;
}

}  // namespace mlx::classic
