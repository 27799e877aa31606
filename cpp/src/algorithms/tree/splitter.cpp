#include "algorithms/tree/splitter.hpp"

#include <algorithm>

namespace mlx::classic::tree {

Splitter::Splitter(parallel::Executor& executor, TreeState& state,
                   const std::vector<RankedFeature>& features)
    : executor_(executor),
      state_(state),
      training_set_(state.training_set),
      feature_sampler_(training_set_.ordinary_features, training_set_.high_cardinality_features),
      feature_splitter_(make_feature_splitter(state, features)),
      worker_splitters_(executor, feature_splitter_) {}

Splitter::AnyFeatureSplitter Splitter::make_feature_splitter(
    const TreeState& state, const std::vector<RankedFeature>& features) {
  const TrainingSet& training_set = state.training_set;
  const SplitParams params{training_set.n_classes(), training_set.min_samples_leaf,
                           training_set.options.min_weight_fraction_leaf * state.total_weight,
                           training_set.options.splitter};
  return std::visit(
      [&](auto criterion) -> AnyFeatureSplitter {
        return FeatureSplitter<decltype(criterion)>(features, criterion, params);
      },
      state.criterion);
}

void Splitter::split_node(const NodeSamples& node, NodeContext& context, SplitRecord& best) {
  const std::size_t max_features = training_set_.max_features();
  // A node that reads at most 8192 ranks is too small to distribute over threads.
  const bool is_parallel = executor_.n_threads() > 1 && node.samples.size() * max_features > 8192;
  const double pure_proxy = get_pure_proxy(state_.criterion, node.weight);
  if (context.depth == 0) estimate_root_gain_factors(node);
  feature_sampler_.reset(context.random);
  std::size_t n_remaining = max_features;
  // No split is better than one with two pure children.
  while (n_remaining > 0 && best.proxy_improvement < pure_proxy) {
    const std::vector<std::size_t>& features =
        feature_sampler_.draw_features(is_parallel ? n_remaining : 1, context.excluded_features);
    if (features.empty()) break;
    statuses_.resize(features.size());
    if (is_parallel) {
      evaluate_features_in_parallel(node, features, context.random, best);
    } else {
      statuses_[0] = evaluate_feature(feature_splitter_, node, features[0], context.random, best);
      check_cancellation_periodically(node.samples.size());
    }
    for (std::size_t i = 0; i < features.size(); ++i) {
      n_remaining -= statuses_[i] == FeatureStatus::evaluated ? 1 : 0;
      context.excluded_features.insert_if(statuses_[i] == FeatureStatus::excluded, features[i]);
    }
  }
  if (n_remaining == max_features) evaluate_fallback_features(node, context, best);
}

inline FeatureStatus Splitter::evaluate_feature(AnyFeatureSplitter& any_splitter,
                                                const NodeSamples& node, std::size_t feature,
                                                base::Random random, SplitRecord& best) const {
  return std::visit(
      [&](auto& splitter) {
        if (!training_set_.has_high_cardinality(feature))
          return splitter.evaluate_feature(node, feature, random, best);
        return splitter.evaluate_high_cardinality_feature(
            node, feature, make_high_cardinality_options(feature), random, best);
      },
      any_splitter);
}

/// The first of equal splits wins, as in a serial loop.
void Splitter::evaluate_features_in_parallel(const NodeSamples& node,
                                             const std::vector<std::size_t>& features,
                                             base::Random random, SplitRecord& best) {
  const parallel::ChunkSchedule schedule(
      features.size(), /*iteration_ns=*/4 * double(node.samples.size()),
      /*max_grain=*/base::ceil_div(features.size(), 4 * executor_.n_threads()));
  std::vector<SplitRecord> chunk_splits(schedule.n_chunks(), best);
  executor_.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    for (std::size_t i = chunk.begin; i < chunk.end; ++i)
      statuses_[i] = evaluate_feature(worker_splitters_[chunk], node, features[i], random,
                                      chunk_splits[chunk.index]);
  });
  best = *std::max_element(chunk_splits.begin(), chunk_splits.end(),
                           [](const SplitRecord& a, const SplitRecord& b) {
                             return a.proxy_improvement < b.proxy_improvement;
                           });
}

/// For a node in which every feature is excluded or rejected. Its rows differ only in their
/// categories, so equal rows are expected, and count as separate observations. A feature needs no
/// significance test here if it has split an ancestor, or if the tree would otherwise be a single
/// leaf.
void Splitter::evaluate_fallback_features(const NodeSamples& node, const NodeContext& context,
                                          SplitRecord& best) {
  // The significance test has no power on a small data set, which must still be fitted.
  constexpr std::size_t kMaxUntestedRows = 50;
  const bool is_small_data_set = training_set_.duplicates.n_distinct <= kMaxUntestedRows;
  for (const std::size_t feature : training_set_.high_cardinality_features) {
    HighCardinalityOptions options = make_high_cardinality_options(feature);
    options.is_tested =
        !is_small_data_set && context.depth > 0 && !context.has_ancestor_feature(feature);
    options.is_fallback = true;
    options.observation_model.separates_duplicates = true;
    std::visit(
        [&](auto& splitter) {
          splitter.evaluate_high_cardinality_feature(node, feature, options, context.random, best);
        },
        feature_splitter_);
    check_cancellation_periodically(node.samples.size());
  }
}

void Splitter::estimate_root_gain_factors(const NodeSamples& root) {
  state_.root_gain_factors.resize(training_set_.features.size());
  for (const std::size_t feature : training_set_.high_cardinality_features) {
    const ObservationModel model = make_high_cardinality_options(feature).observation_model;
    state_.root_gain_factors[feature] = std::visit(
        [&](auto& splitter) { return splitter.estimate_gain_factor(root, feature, model); },
        feature_splitter_);
    check_cancellation_periodically(root.samples.size());
  }
}

HighCardinalityOptions Splitter::make_high_cardinality_options(std::size_t feature) const {
  HighCardinalityOptions options;
  options.observation_model = {training_set_.duplicates.are_independent,
                               training_set_.dispersions[feature], state_.unit_weights};
  options.root_gain_factor = state_.root_gain_factors[feature];
  return options;
}

void Splitter::check_cancellation_periodically(std::size_t n_samples_read) {
  n_samples_since_check_ += n_samples_read;
  if (n_samples_since_check_ < 1 << 16) return;
  n_samples_since_check_ = 0;
  executor_.check_cancellation();
}

}  // namespace mlx::classic::tree
