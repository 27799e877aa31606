#include "algorithms/tree/tree_builder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "algorithms/tree/mutable_tree.hpp"
#include "algorithms/tree/partitioner.hpp"
#include "algorithms/tree/random_streams.hpp"
#include "algorithms/tree/splitter.hpp"
#include "base/tie_breaking.hpp"

namespace mlx::classic::tree {
namespace {

/// A leaf that may still be split.
struct FrontierNode {
  std::uint32_t node_id;
  NodeContext context;
  SplitRecord split;
  /// The decrease in weighted impurity from `split`.
  double improvement = 0;
};

/// The maximum size of a subtree that is grown on a compact copy of its ranks. It is 0 if all ranks
/// nearly fit the cache anyway, or if a subtree would read few of the features.
std::size_t compute_max_compact_samples(const TrainingSet& training_set) {
  constexpr std::size_t kCacheBytes = 512 << 10;
  std::size_t bytes_per_row = 0;
  for (const RankedFeature& feature : training_set.features)
    bytes_per_row += feature.bytes_per_row();
  const std::size_t n_cached_rows = kCacheBytes / std::max<std::size_t>(bytes_per_row, 1);
  const bool is_copy_faster = training_set.labels.size() > 2 * n_cached_rows &&
                              n_cached_rows >= 256 &&
                              training_set.features.size() <= 8 * training_set.max_features();
  return is_copy_faster ? n_cached_rows : 0;
}

class TreeBuilder {
 public:
  /// Sample::row indexes `features`, which are those of the training set or a compact copy.
  TreeBuilder(parallel::Executor& executor, TreeState& state,
              const std::vector<RankedFeature>& features)
      : executor_(executor),
        state_(state),
        training_set_(state.training_set),
        features_(features),
        max_compact_samples_(compute_max_compact_samples(training_set_)),
        splitter_(executor, state, features) {}

  /// Splits the leaf of the greatest improvement, until there are max_leaf_nodes leaves.
  MutableTree build_best_first(MutableNode root, NodeContext root_context) {
    MutableTree tree{{root}, /*splits=*/{}};
    std::vector<FrontierNode> heap;
    const auto has_lower_priority = [](const FrontierNode& a, const FrontierNode& b) {
      return base::precedes_descending(b.improvement, b.node_id, a.improvement, a.node_id);
    };
    const auto add_to_frontier = [&](FrontierNode leaf) {
      if (!find_split(tree, leaf)) return;
      heap.push_back(std::move(leaf));
      std::push_heap(heap.begin(), heap.end(), has_lower_priority);
    };
    add_to_frontier({/*node_id=*/0, std::move(root_context), /*split=*/{}});
    for (std::int64_t n_leaves = 1;
         n_leaves < training_set_.options.max_leaf_nodes && !heap.empty(); ++n_leaves) {
      std::pop_heap(heap.begin(), heap.end(), has_lower_priority);
      FrontierNode leaf = std::move(heap.back());
      heap.pop_back();
      apply_split(tree, std::move(leaf), add_to_frontier);
    }
    return tree;
  }

  /// Large nodes are parallelized over the features. Small nodes are deferred, and their subtrees
  /// are then built by one thread each.
  MutableTree build_depth_first(MutableNode root, NodeContext root_context) {
    MutableTree tree{{root}, /*splits=*/{}};
    const std::size_t max_deferred_samples = compute_max_deferred_samples(root);
    std::vector<FrontierNode> stack, deferred;
    stack.push_back({/*node_id=*/0, std::move(root_context), /*split=*/{}});
    while (!stack.empty()) {
      FrontierNode leaf = std::move(stack.back());
      stack.pop_back();
      if (tree.nodes[leaf.node_id].n_samples() <= max_deferred_samples) {
        deferred.push_back(std::move(leaf));
      } else if (find_split(tree, leaf)) {
        apply_split(tree, std::move(leaf),
                    [&](FrontierNode&& child) { stack.push_back(std::move(child)); });
      }
    }

    std::vector<MutableTree> subtrees(deferred.size());
    const double subtree_ns =
        1 + 20 * double(max_deferred_samples) * double(training_set_.max_features());
    const parallel::ChunkSchedule schedule(deferred.size(), subtree_ns, /*max_grain=*/1);
    executor_.for_each_chunk(schedule, [&](const parallel::Chunk& task) {
      const Execution nested_execution = executor_.make_nested_execution(task);
      parallel::Executor serial_executor(nested_execution);
      const FrontierNode& leaf = deferred[task.index];
      subtrees[task.index] = build_subtree(serial_executor, tree.nodes[leaf.node_id], leaf.context);
    });
    for (std::size_t i = 0; i < deferred.size(); ++i)
      tree.attach_subtree(deferred[i].node_id, std::move(subtrees[i]));
    return tree;
  }

 private:
  /// A serial builder defers nodes only to grow them on a compact copy, unless it already uses one.
  std::size_t compute_max_deferred_samples(const MutableNode& root) const {
    // The limit gives each thread about 8 subtrees or more, for load balancing.
    if (executor_.n_threads() > 1) return root.n_samples() / (8 * executor_.n_threads());
    return &features_ == &training_set_.features ? max_compact_samples_ : 0;
  }

  /// A subtree's ranks are scattered over the features' arrays. If they fit the cache, it is grown
  /// on a compact copy of them.
  MutableTree build_subtree(parallel::Executor& serial_executor, MutableNode root,
                            NodeContext context) {
    const Span<Sample> samples = root.get_samples(state_.samples);
    const bool is_compact = samples.size() <= max_compact_samples_;
    std::vector<RankedFeature> compact_features;
    if (is_compact) {
      compact_features.reserve(features_.size());
      for (const RankedFeature& feature : features_)
        compact_features.emplace_back(feature, samples);
      // Reindex the rows. Duplicates must still have equal indices.
      for (std::uint32_t i = 0, first_equal = 0, previous_row = 0; i < samples.size(); ++i) {
        std::uint32_t& row = state_.samples[root.begin + i].row;
        if (std::exchange(previous_row, row) != row) first_equal = i;
        row = first_equal;
      }
    }
    return TreeBuilder(serial_executor, state_, is_compact ? compact_features : features_)
        .build_depth_first(root, std::move(context));
  }

  /// Sets the node's weighted impurity. Returns whether the node should be split, and if so sets
  /// leaf.split and leaf.improvement.
  bool find_split(MutableTree& tree, FrontierNode& leaf) {
    MutableNode& node = tree.nodes[leaf.node_id];
    const Span<Sample> samples = node.get_samples(state_.samples);
    const auto has_first_label = [&](const Sample& sample) {
      return sample.label == samples[0].label;
    };
    if (std::all_of(samples.begin(), samples.end(), has_first_label)) return false;

    const std::size_t n_classes = training_set_.n_classes();
    const double* sum_total = sum_weights_by_bin(samples, n_classes, sum_total_,
                                                 [&](std::size_t i) { return samples[i].label; });
    const double weight = std::accumulate(sum_total, sum_total + n_classes, 0.0);
    node.weighted_impurity =
        compute_weighted_impurity(state_.criterion, sum_total, n_classes, weight);
    const TreeOptions& options = training_set_.options;
    if (samples.size() < training_set_.min_samples_split || leaf.context.depth == options.max_depth)
      return false;

    splitter_.split_node({samples, sum_total, weight}, leaf.context, leaf.split);
    const double children_impurity =
        get_pure_proxy(state_.criterion, weight) - leaf.split.proxy_improvement;
    leaf.improvement = std::max(0.0, node.weighted_impurity - children_impurity);
    // 2^-52 is the machine epsilon, a tolerance for rounding error.
    return leaf.split.feature >= 0 &&
           leaf.improvement / state_.total_weight + 0x1p-52 >= options.min_impurity_decrease;
  }

  /// Adds the children of `leaf` to `tree`, and calls add_child(FrontierNode) for the left child
  /// and then for the right.
  template <class AddChild>
  void apply_split(MutableTree& tree, FrontierNode leaf, const AddChild& add_child) {
    const MutableNode node = tree.nodes[leaf.node_id];
    const auto feature = static_cast<std::size_t>(leaf.split.feature);
    const std::size_t n_left = partitioner_.partition_samples(
        &state_.samples[node.begin], node.n_samples(), features_[feature], leaf.split);
    const std::uint32_t left_child = tree.add_split(leaf.node_id, std::move(leaf.split), n_left);

    NodeContext& context = leaf.context;
    if (training_set_.has_high_cardinality(feature) && !context.has_ancestor_feature(feature))
      context.ancestor_features.push_back(feature);
    ++context.depth;
    FrontierNode right{left_child + 1, context, /*split=*/{}};
    right.context.random = context.random.make_substream(kRightChildStream);
    context.random = context.random.make_substream(kLeftChildStream);
    add_child(FrontierNode{left_child, std::move(context), /*split=*/{}});
    add_child(std::move(right));
  }

  parallel::Executor& executor_;
  TreeState& state_;
  const TrainingSet& training_set_;
  const std::vector<RankedFeature>& features_;
  const std::size_t max_compact_samples_;
  Splitter splitter_;
  Partitioner partitioner_;
  base::Buffer<double> sum_total_;
};

/// Scales the weights to integers whose sums are exact, and sets total_weight and weight_scale.
void quantize_weights(TreeState& state) {
  double total_weight = 0;
  bool are_integers = true;
  for (const Sample& sample : state.samples) {
    total_weight += sample.weight;
    // Sums of integers below 2^52 are exact. That cap also keeps the conversion in range.
    are_integers &=
        sample.weight == double(static_cast<std::int64_t>(std::min(sample.weight, 0x1p52)));
  }
  if (!are_integers || total_weight >= 0x1p52) {
    // The unit is about 2^-51 of the total, and at least 2^-1074, the smallest positive double. No
    // weight is rounded to zero.
    state.weight_scale = std::ldexp(1.0, std::max(std::ilogb(total_weight) - 51, -1074));
    total_weight = 0;
    for (Sample& sample : state.samples) {
      sample.weight = std::max(1.0, std::round(sample.weight / state.weight_scale));
      total_weight += sample.weight;
    }
  }
  state.total_weight = total_weight;
}

/// For each class, the Sample::weight that corresponds to a `sample_weight` of 1.
std::vector<double> compute_unit_weights(const TrainingSet& training_set, Span<Sample> samples) {
  std::vector<double> unit_weights(training_set.n_classes());
  for (const Sample& sample : samples) unit_weights[sample.label] += sample.weight;
  for (std::size_t label = 0; label < unit_weights.size(); ++label)
    unit_weights[label] /= std::max(1.0, training_set.label_weights[label]);
  return unit_weights;
}

/// Returns Entropy::term_table, or no elements if it would be large relative to the samples.
std::vector<double> tabulate_entropy_terms(const TreeState& state) {
  if (state.total_weight > 16 * double(state.samples.size())) return {};
  std::vector<double> terms(std::size_t(state.total_weight) + 1);
  for (std::size_t weight = 0; weight < terms.size(); ++weight)
    terms[weight] = Entropy().compute_term(double(weight));
  return terms;
}

MutableTree grow_tree(parallel::Executor& executor, TreeState& state, std::uint64_t seed) {
  const TrainingSet& training_set = state.training_set;
  const MutableNode root{/*begin=*/0, static_cast<std::uint32_t>(state.samples.size())};
  NodeContext context{/*depth=*/0, base::Random(seed).make_substream(kRootNodeStream),
                      FeatureSet(training_set.features.size()), /*ancestor_features=*/{}};
  TreeBuilder builder(executor, state, training_set.features);
  return training_set.options.max_leaf_nodes ? builder.build_best_first(root, std::move(context))
                                             : builder.build_depth_first(root, std::move(context));
}

}  // namespace

TreeEnsemble build_tree(parallel::Executor& executor, const TrainingSet& training_set,
                        base::Buffer<Sample> samples, WeightSource weight_source,
                        std::uint64_t seed) {
  const TreeOptions& options = training_set.options;
  TreeState state{training_set, std::move(samples)};
  quantize_weights(state);
  if (training_set.weights_are_counts && weight_source == WeightSource::sample_weight)
    state.unit_weights = compute_unit_weights(training_set, state.samples);
  std::vector<double> entropy_terms;
  if (options.criterion != Criterion::gini) {
    entropy_terms = tabulate_entropy_terms(state);
    state.criterion = Entropy{entropy_terms.empty() ? nullptr : entropy_terms.data()};
  }
  MutableTree tree = grow_tree(executor, state, seed);
  if (options.ccp_alpha > 0) tree.prune(executor, options.ccp_alpha, state.total_weight);
  return pack_tree(tree, training_set, state.samples, state.weight_scale);
}

}  // namespace mlx::classic::tree
