#include "algorithms/tree/training_set.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/checks.hpp"
#include "base/tie_breaking.hpp"
#include "data/labels.hpp"
#include "data/shape_checks.hpp"

namespace mlx::classic::tree {
namespace {

/// Returns x.rows(), so that the checks can run first in an initializer list.
std::size_t check_options_and_shape(const TreeOptions& options, MatrixView x) {
  base::check_at_least("max_depth", options.max_depth.value_or(1), 1);
  base::check_at_least("max_leaf_nodes", options.max_leaf_nodes.value_or(2), 2);
  base::check_argument(
      options.min_weight_fraction_leaf >= 0 && options.min_weight_fraction_leaf <= 0.5,
      "min_weight_fraction_leaf must be in [0, 0.5], got ", options.min_weight_fraction_leaf);
  base::check_finite_at_least("min_impurity_decrease", options.min_impurity_decrease, 0);
  base::check_finite_at_least("ccp_alpha", options.ccp_alpha, 0);
  for (const double weight : options.class_weight)
    base::check_finite_at_least("class_weight", weight, 0);
  data::check_dense_nonempty(x);
  return x.rows();
}

/// See TrainingSet::category_counts.
std::size_t count_present_categories(const RankedFeature& feature,
                                     const data::SampleWeights& weights) {
  if (!feature.is_categorical()) return 0;
  if (weights.n_positive() == weights.size()) return feature.missing_rank();
  std::vector<bool> is_present(feature.missing_rank() + std::size_t{1});
  const std::vector<std::size_t> positive_rows = weights.find_positive_rows();
  feature.visit_ranks([&](const auto* ranks) {
    for (const std::size_t row : positive_rows) is_present[ranks[row]] = true;
  });
  // The last rank is that of NaN, which is not counted as a category.
  return std::count(is_present.begin(), is_present.end() - 1, true);
}

/// Whether `column` is NaN in a row of positive weight.
bool has_weighted_nan(MatrixView x, std::size_t column, const data::SampleWeights& weights) {
  for (std::size_t row = 0; row < x.rows(); ++row) {
    if (weights[row] > 0 && std::isnan(x(row, column))) return true;
  }
  return false;
}

}  // namespace

std::size_t resolve_count(const char* name, const CountOrFraction& option, double total,
                          std::int64_t min_count, FractionRounding rounding, double max_fraction) {
  if (!option.fraction) {
    base::check_at_least(name, option.count, min_count);
    return option.count;
  }
  const double fraction = *option.fraction;
  base::check_argument(fraction > 0 && fraction <= max_fraction, name,
                       " must be an integer or a fraction in (0, ", max_fraction, "], got ",
                       fraction);
  const double count = fraction * total;
  // The cap of 1e18 keeps the conversion to an integer in range.
  return static_cast<std::size_t>(std::clamp(
      rounding == FractionRounding::up ? std::ceil(count) : count, double(min_count), 1e18));
}

TrainingSet::TrainingSet(parallel::Executor& executor, MatrixView x, Span<std::int32_t> y,
                         const TreeOptions& tree_options, Span<double> sample_weight,
                         std::size_t default_max_features, std::size_t min_classes)
    : options(tree_options), weights(sample_weight, check_options_and_shape(tree_options, x)) {
  const auto n_samples = double(weights.n_positive());
  min_samples_leaf = resolve_count("min_samples_leaf", options.min_samples_leaf, n_samples,
                                   /*min_count=*/1, FractionRounding::up);
  min_samples_split = std::max(
      2 * min_samples_leaf, resolve_count("min_samples_split", options.min_samples_split, n_samples,
                                          /*min_count=*/2, FractionRounding::up));
  const std::size_t requested_features =
      options.max_features ? resolve_count("max_features", *options.max_features, double(x.cols()),
                                           /*min_count=*/1, FractionRounding::down)
                           : default_max_features;
  empty_model.criterion = options.criterion;
  empty_model.n_features = static_cast<std::int64_t>(x.cols());
  empty_model.max_features = static_cast<std::int64_t>(std::min(requested_features, x.cols()));
  // As in scikit-learn, pruning reindexes the nodes depth-first.
  empty_model.node_order = options.max_leaf_nodes && options.ccp_alpha == 0
                               ? NodeOrder::best_first
                               : NodeOrder::depth_first;

  encode_labels(y, min_classes);
  features = rank_features(executor, x, options.categorical_features);
  classify_features(x);
  if (!high_cardinality_features.empty()) analyze_duplicates(executor);
}

/// Sets tie_break_order, `labels` and `label_weights`.
void TrainingSet::encode_labels(Span<std::int32_t> y, std::size_t min_classes) {
  const std::size_t n_rows = weights.size();
  const std::size_t class_count =
      data::count_classes(y, n_rows, std::max(min_classes, options.class_weight.size()));
  base::check_argument(options.class_weight.empty() || options.class_weight.size() == class_count,
                       "class_weight must have n_classes = ", class_count, " entries, got ",
                       options.class_weight.size());
  std::vector<double> class_totals(class_count);
  std::vector<std::size_t> first_rows(class_count, n_rows);
  for (std::size_t row = n_rows; row-- > 0;) {
    class_totals[y[row]] += weights[row];
    if (weights[row] > 0) first_rows[y[row]] = row;
  }
  std::vector<std::int32_t>& order = empty_model.tie_break_order;
  order.resize(class_count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::int32_t a, std::int32_t b) {
    return base::precedes_descending(class_totals[a] * get_class_weight(a), first_rows[a],
                                     class_totals[b] * get_class_weight(b), first_rows[b]);
  });
  std::vector<std::int32_t> class_to_label(class_count);
  for (std::size_t label = 0; label < class_count; ++label) {
    class_to_label[order[label]] = static_cast<std::int32_t>(label);
    label_weights.push_back(class_totals[order[label]]);
  }
  labels.resize(n_rows);
  for (std::size_t row = 0; row < n_rows; ++row) labels[row] = class_to_label[y[row]];
}

/// Sets missing_value_features, `category_counts` and the two lists of features.
void TrainingSet::classify_features(MatrixView x) {
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    if (features[feature].has_missing() && has_weighted_nan(x, feature, weights))
      empty_model.missing_value_features.push_back(static_cast<std::int64_t>(feature));
    category_counts.push_back(count_present_categories(features[feature], weights));
    (has_high_cardinality(feature) ? high_cardinality_features : ordinary_features)
        .push_back(feature);
  }
}

void TrainingSet::analyze_duplicates(parallel::Executor& executor) {
  duplicates = find_duplicate_rows(executor, features, labels, n_classes(), weights);
  weights_are_counts = std::all_of(weights.values().begin(), weights.values().end(),
                                   [](double weight) { return weight == std::floor(weight); });
  dispersions.assign(features.size(), 1);
  if (!weights_are_counts || weights.total() == double(duplicates.n_distinct)) return;
  std::vector<const RankedFeature*> other_features;
  other_features.reserve(ordinary_features.size());
  for (const std::size_t feature : ordinary_features) other_features.push_back(&features[feature]);
  for (const std::size_t feature : high_cardinality_features)
    dispersions[feature] =
        estimate_dispersion(executor, features[feature], other_features, weights);
}

std::vector<double> TrainingSet::compute_row_weights(ClassBalancing balancing) const {
  const bool is_balanced = balancing != ClassBalancing::none;
  if (!is_balanced && options.class_weight.empty())
    return {weights.values().begin(), weights.values().end()};
  const double n_present_classes = count_nonzero(label_weights);
  std::vector<double> row_weights(labels.size());
  for (std::size_t row = 0; row < row_weights.size(); ++row) {
    if (weights[row] == 0) continue;
    const std::int32_t label = labels[row];
    const double balancing_factor =
        is_balanced ? weights.total() / (n_present_classes * label_weights[label]) : 1;
    row_weights[row] =
        weights[row] * balancing_factor * get_class_weight(empty_model.tie_break_order[label]);
  }
  const double total = std::accumulate(row_weights.begin(), row_weights.end(), 0.0);
  base::check_argument(
      total > 0 && std::isfinite(total),
      "class_weight must give the samples a positive and finite total weight, got ", total);
  return row_weights;
}

}  // namespace mlx::classic::tree
