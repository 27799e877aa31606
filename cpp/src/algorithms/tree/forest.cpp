#include "mlx/classic/forest.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "algorithms/tree/bootstrap.hpp"
#include "algorithms/tree/out_of_bag.hpp"
#include "algorithms/tree/packed_trees.hpp"
#include "algorithms/tree/tree_builder.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"

namespace mlx::classic {
namespace {

bool requests_oob_estimates(const ForestOptions& options) {
  return options.oob_score || options.oob_importance;
}

void check_forest_options(const ForestOptions& options, std::size_t n_previous_trees) {
  base::check_at_least("n_estimators", options.n_estimators,
                       std::max<std::size_t>(1, n_previous_trees));
  // Allows 1000 bytes per tree, before any tree is grown.
  base::check_memory_limit(1000 * double(options.n_estimators), "the forest", "lower n_estimators");
  base::check_argument(options.bootstrap || !options.max_samples,
                       "max_samples requires bootstrap=True, got bootstrap=False");
  base::check_argument(options.bootstrap || !requests_oob_estimates(options),
                       "Out of bag estimation only available if bootstrap=True");
}

void check_same_features_and_classes(const TreeEnsemble& actual, const TreeEnsemble& expected,
                                     const char* name) {
  base::check_argument(
      actual.n_features == expected.n_features && actual.n_classes() == expected.n_classes(), name,
      " must have (n_features, n_classes) = (", expected.n_features, ", ", expected.n_classes(),
      "), got (", actual.n_features, ", ", actual.n_classes(), ")");
}

/// Hashes each row's label and one of its values, which detects different or reordered rows.
std::int64_t compute_data_fingerprint(MatrixView x, const std::vector<std::int32_t>& labels) {
  std::uint64_t hash = x.rows();
  for (std::size_t row = 0; row < x.rows(); ++row) {
    const double value = x(row, row % x.cols());
    std::uint64_t bits = 0;
    if (!std::isnan(value)) std::memcpy(&bits, &value, sizeof bits);
    hash = base::Random(hash ^ bits).make_substream(labels[row]).next();
  }
  // Halved to fit a nonnegative int64.
  return static_cast<std::int64_t>(hash / 2);
}

std::int64_t count_bootstrap_draws(const ForestOptions& options,
                                   const data::SampleWeights& sampling_weights) {
  std::size_t n_draws = sampling_weights.n_positive();
  if (options.max_samples) {
    n_draws = tree::resolve_count("max_samples", *options.max_samples,
                                  std::max(sampling_weights.total(), double(n_draws)),
                                  /*min_count=*/1, tree::FractionRounding::down,
                                  /*max_fraction=*/std::numeric_limits<double>::infinity());
  }
  base::check_argument(n_draws <= INT32_MAX, "max_samples must give fewer than 2^31 draws, got ",
                       n_draws);
  return static_cast<std::int64_t>(n_draws);
}

/// Checks that `forest`, which has no trees yet, can continue `previous`, and copies its seeds.
void apply_warm_start(const ForestModel& previous, const ForestOptions& options,
                      ForestModel& forest) {
  check_same_features_and_classes(forest, previous, "the data of a warm start");
  const auto get_name = [](Criterion criterion) {
    return criterion == Criterion::gini ? "'gini'" : "'entropy'";
  };
  base::check_argument(forest.criterion == previous.criterion, "criterion must remain ",
                       get_name(previous.criterion), " in a warm start, got ",
                       get_name(forest.criterion));
  const bool has_same_bootstrap = previous.data_fingerprint == forest.data_fingerprint &&
                                  previous.n_draws == forest.n_draws &&
                                  previous.sampling_weights == forest.sampling_weights;
  forest.n_inherited_trees = has_same_bootstrap ? previous.n_inherited_trees
                                                : static_cast<std::int64_t>(previous.n_trees());
  base::check_argument(forest.n_inherited_trees == 0 || !requests_oob_estimates(options),
                       "out-of-bag estimates require the same X, y, sample_weight and max_samples "
                       "in every warm start, but they differ for ",
                       forest.n_inherited_trees, " trees");
  forest.seeds = previous.seeds;
  forest.node_order = previous.node_order;
}

/// A forest with its bootstrap parameters and seeds, but no trees.
ForestModel initialize_forest(const tree::TrainingSet& training_set, MatrixView x,
                              const ForestOptions& options, const std::vector<double>& row_weights,
                              const ForestModel* previous) {
  ForestModel forest;
  static_cast<TreeEnsemble&>(forest) = training_set.empty_model;
  forest.n_samples = static_cast<std::int64_t>(x.rows());
  forest.data_fingerprint = compute_data_fingerprint(x, training_set.labels);
  if (options.bootstrap) {
    forest.n_draws = count_bootstrap_draws(options, data::SampleWeights(row_weights, x.rows()));
    forest.sampling_weights = row_weights;
  }
  if (previous != nullptr) apply_warm_start(*previous, options, forest);
  // Each seed is halved to fit a nonnegative int64.
  for (std::size_t i = forest.seeds.size(); i < std::size_t(options.n_estimators); ++i)
    forest.seeds.push_back(
        static_cast<std::int64_t>(base::Random(options.seed).make_substream(i).next() / 2));
  return forest;
}

/// Gives every class in `samples` the same weight, and preserves the total.
void balance_class_weights(base::Buffer<tree::Sample>& samples, std::size_t n_classes) {
  std::vector<double> class_totals(n_classes);
  double total_weight = 0;
  for (const tree::Sample& sample : samples) {
    class_totals[sample.label] += sample.weight;
    total_weight += sample.weight;
  }
  const double weight_per_class = total_weight / tree::count_nonzero(class_totals);
  for (tree::Sample& sample : samples)
    sample.weight *= weight_per_class / class_totals[sample.label];
}

/// Appends the trees of `previous`, if any, and then `new_trees`, which are released one by one.
/// The arrays get no excess capacity, since they dominate a forest's memory.
void concatenate_trees(TreeEnsemble& forest, const TreeEnsemble* previous,
                       std::vector<TreeEnsemble>& new_trees) {
  const auto reserve_array = [&](auto member) {
    std::size_t size =
        (forest.*member).size() + (previous != nullptr ? (previous->*member).size() : 0);
    for (const TreeEnsemble& new_tree : new_trees) size += (new_tree.*member).size();
    (forest.*member).reserve(size);
  };
  for (const auto member :
       {&TreeEnsemble::thresholds, &TreeEnsemble::leaf_weights, &TreeEnsemble::leaf_class_weights})
    reserve_array(member);
  for (const auto member :
       {&TreeEnsemble::packed_splits, &TreeEnsemble::categories, &TreeEnsemble::leaf_sample_counts,
        &TreeEnsemble::leaf_indptr, &TreeEnsemble::leaf_classes})
    reserve_array(member);
  for (std::size_t i = 0; previous != nullptr && i < previous->n_trees(); ++i)
    tree::append_tree(forest, *previous, i);
  for (TreeEnsemble& new_tree : new_trees)
    tree::append_tree(forest, std::exchange(new_tree, {}), /*tree_index=*/0);
}

/// `previous` is the model of a warm start, or null.
ForestModel build_forest(const ForestModel* previous, MatrixView x, Span<std::int32_t> y,
                         const ForestOptions& options, Span<double> sample_weight,
                         const Execution& execution) {
  const std::size_t n_previous_trees = previous != nullptr ? previous->n_trees() : 0;
  check_forest_options(options, n_previous_trees);
  parallel::Executor executor(execution);
  const auto default_max_features = static_cast<std::size_t>(std::sqrt(x.cols()));
  const std::size_t min_classes = previous != nullptr ? previous->n_classes() : 0;
  const tree::TrainingSet training_set(executor, x, y, options, sample_weight, default_max_features,
                                       min_classes);
  const bool balances_subsamples =
      options.bootstrap && options.class_balancing == ClassBalancing::balanced_subsample;
  const std::vector<double> row_weights = training_set.compute_row_weights(
      balances_subsamples ? ClassBalancing::none : options.class_balancing);
  ForestModel forest = initialize_forest(training_set, x, options, row_weights, previous);

  const tree::BootstrapSampler sampler(forest);
  const tree::WeightSource weight_source =
      options.bootstrap ? tree::WeightSource::bootstrap : tree::WeightSource::sample_weight;
  std::vector<TreeEnsemble> new_trees(forest.seeds.size() - n_previous_trees);
  std::atomic<std::size_t> n_completed{0};
  const parallel::ChunkSchedule schedule(
      new_trees.size(), /*iteration_ns=*/40 * double(x.rows()) * double(forest.max_features),
      /*max_grain=*/1);
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
    const Execution nested_execution = executor.make_nested_execution(task);
    parallel::Executor serial_executor(nested_execution);
    const std::size_t tree_index = n_previous_trees + task.index;
    base::Buffer<tree::Sample> samples =
        options.bootstrap
            ? training_set.make_samples(sampler.draw_counts(serial_executor, tree_index))
            : training_set.make_samples(row_weights);
    if (balances_subsamples) balance_class_weights(samples, forest.n_classes());
    new_trees[task.index] = tree::build_tree(serial_executor, training_set, std::move(samples),
                                             weight_source, forest.seeds[tree_index]);
    ++n_completed;
    if (task.worker_index == 0) executor.report_progress("trees", n_completed, new_trees.size());
  });
  executor.report_progress("trees", new_trees.size(), new_trees.size());
  concatenate_trees(forest, previous, new_trees);
  tree::compute_oob_estimates(executor, x, y, training_set.weights, options, forest);
  return forest;
}

TreeEnsemble copy_without_trees(const TreeEnsemble& source) {
  TreeEnsemble copy;
  copy.criterion = source.criterion;
  copy.n_features = source.n_features;
  copy.max_features = source.max_features;
  copy.node_order = source.node_order;
  copy.tie_break_order = source.tie_break_order;
  copy.missing_value_features = source.missing_value_features;
  return copy;
}

}  // namespace

ForestModel fit_forest(const MatrixView& x, Span<std::int32_t> y, const ForestOptions& options,
                       Span<double> sample_weight, const Execution& execution) {
  return build_forest(/*previous=*/nullptr, x, y, options, sample_weight, execution);
}

ForestModel resume_forest(const ForestModel& model, const MatrixView& x, Span<std::int32_t> y,
                          const ForestOptions& options, Span<double> sample_weight,
                          const Execution& execution) {
  return build_forest(model.n_trees() > 0 ? &model : nullptr, x, y, options, sample_weight,
                      execution);
}

ForestModel join(const std::vector<const ForestModel*>& forests) {
  base::check_argument(!forests.empty(), "forests must have at least 1 element, got 0");
  ForestModel joined;
  static_cast<TreeEnsemble&>(joined) = copy_without_trees(*forests[0]);
  std::vector<std::int64_t>& nan_features = joined.missing_value_features;
  for (const ForestModel* forest : forests) {
    forest->validate();
    check_same_features_and_classes(*forest, joined, "each of forests");
    for (std::size_t i = 0; i < forest->n_trees(); ++i) tree::append_tree(joined, *forest, i);
    nan_features.insert(nan_features.end(), forest->missing_value_features.begin(),
                        forest->missing_value_features.end());
    joined.seeds.insert(joined.seeds.end(), forest->seeds.begin(), forest->seeds.end());
    joined.n_samples = std::min<std::int64_t>(joined.n_samples + forest->n_samples, INT32_MAX);
  }
  std::sort(nan_features.begin(), nan_features.end());
  nan_features.erase(std::unique(nan_features.begin(), nan_features.end()), nan_features.end());
  joined.n_inherited_trees = static_cast<std::int64_t>(joined.n_trees());
  return joined;
}

TreeModel ForestModel::get_tree(std::size_t tree_index) const {
  tree::check_tree_index(*this, tree_index);
  TreeModel model{copy_without_trees(*this)};
  tree::append_tree(model, *this, tree_index);
  return model;
}

std::vector<std::int64_t> ForestModel::get_sample_indices(std::size_t tree_index) const {
  tree::check_tree_index(*this, tree_index);
  base::check_argument(static_cast<std::int64_t>(tree_index) >= n_inherited_trees,
                       "the samples of tree ", tree_index, " are unknown: the first ",
                       n_inherited_trees, " trees were grown on the data of an earlier fit");
  // 4 bytes per draw count, and up to twice 8 bytes per index as the result grows.
  base::check_memory_limit(4 * double(n_samples) + 16 * double(std::max(n_draws, n_samples)),
                           "the bootstrap sample", "lower max_samples");
  const Execution execution;
  parallel::Executor executor(execution);
  std::vector<std::int64_t> sample_indices;
  std::int64_t row = 0;
  for (const std::uint32_t count : tree::BootstrapSampler(*this).draw_counts(executor, tree_index))
    sample_indices.insert(sample_indices.end(), count, row++);
  return sample_indices;
}

}  // namespace mlx::classic
