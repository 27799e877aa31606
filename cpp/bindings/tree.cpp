#include "mlx/classic/forest.hpp"
#include "model.hpp"

namespace mlx::classic::bindings {

template <>
inline Choices<Criterion> get_enum_names() {
  return {
      {"gini", Criterion::gini}, {"entropy", Criterion::entropy}, {"log_loss", Criterion::entropy}};
}

template <>
inline Choices<SplitStrategy> get_enum_names() {
  return {{"best", SplitStrategy::best}, {"random", SplitStrategy::random}};
}

template <>
inline Choices<ClassBalancing> get_enum_names() {
  return {{"none", ClassBalancing::none},
          {"balanced", ClassBalancing::balanced},
          {"balanced_subsample", ClassBalancing::balanced_subsample}};
}

template <>
inline Choices<NodeOrder> get_enum_names() {
  return {{"depth_first", NodeOrder::depth_first}, {"best_first", NodeOrder::best_first}};
}

namespace {

/// An integer is a count, and a float is a fraction of the total.
CountOrFraction read_count_or_fraction(const py::dict& params, const char* name) {
  const py::handle value = params[name];
  if (PyIndex_Check(value.ptr()) != 0)
    return CountOrFraction(parse_value<std::int64_t>(name, value));
  return CountOrFraction::from_fraction(parse_value<double>(name, value));
}

std::optional<CountOrFraction> read_optional_count_or_fraction(const py::dict& params,
                                                               const char* name) {
  if (params[name].is_none()) return std::nullopt;
  return read_count_or_fraction(params, name);
}

template <class Options>
Options read_tree_options(const py::dict& params) {
  Options options;
  read_option(params, "criterion", options.criterion);
  read_option_if_present(params, "splitter", options.splitter);
  read_option(params, "max_depth", options.max_depth);
  options.min_samples_split = read_count_or_fraction(params, "min_samples_split");
  options.min_samples_leaf = read_count_or_fraction(params, "min_samples_leaf");
  read_option(params, "min_weight_fraction_leaf", options.min_weight_fraction_leaf);
  options.max_features = read_optional_count_or_fraction(params, "max_features");
  read_option(params, "max_leaf_nodes", options.max_leaf_nodes);
  read_option(params, "min_impurity_decrease", options.min_impurity_decrease);
  read_option(params, "ccp_alpha", options.ccp_alpha);
  read_option(params, "class_weights", options.class_weight);
  read_option(params, "class_balancing", options.class_balancing);
  read_option(params, "categorical_features", options.categorical_features);
  read_option(params, "random_state", options.seed);
  return options;
}

ForestOptions read_forest_options(const py::dict& params) {
  auto options = read_tree_options<ForestOptions>(params);
  read_option(params, "n_estimators", options.n_estimators);
  read_option(params, "bootstrap", options.bootstrap);
  options.max_samples = read_optional_count_or_fraction(params, "max_samples");
  read_option(params, "oob_score", options.oob_score);
  read_option(params, "oob_importance", options.oob_importance);
  return options;
}

/// Returns the arrays of scikit-learn's `tree_`, by name.
py::dict get_node_arrays(const TreeEnsemble& trees) {
  const auto [nodes, capsule] = move_to_capsule(trees.get_nodes());
  py::dict arrays;
  const auto add_array = [&, &owner = capsule](const char* name, const auto& values) {
    arrays[name] = to_python(values, owner);
  };
  add_array("children_left", nodes->children_left);
  add_array("children_right", nodes->children_right);
  add_array("feature", nodes->feature);
  add_array("threshold", nodes->threshold);
  add_array("category_indptr", nodes->category_indptr);
  add_array("categories", nodes->categories);
  add_array("missing_go_to_left", nodes->missing_go_to_left);
  add_array("n_node_samples", nodes->n_node_samples);
  add_array("depth", nodes->depth);
  add_array("weighted_n_node_samples", nodes->weighted_n_node_samples);
  add_array("impurity", nodes->impurity);
  add_array("value", nodes->value);
  return arrays;
}

/// Returns (indptr, node indices) of the CSR indicator matrix.
py::tuple compute_decision_paths(const TreeEnsemble& trees, py::handle x, py::handle n_jobs) {
  const MatrixView samples = borrow_matrix(x);
  DecisionPaths paths = run_without_gil(
      n_jobs, [&](const Execution& execution) { return trees.decision_path(samples, execution); });
  return py::make_tuple(to_python(std::move(paths.indptr)), to_python(std::move(paths.indices)));
}

/// Returns (ccp_alphas, impurities).
py::tuple compute_pruning_path(const TreeModel& model) {
  PruningPath path = run_without_gil(/*n_jobs=*/Py_None, [&](const Execution& execution) {
    return model.cost_complexity_pruning_path(execution);
  });
  return py::make_tuple(to_python(std::move(path.ccp_alphas)),
                        to_python(std::move(path.impurities)));
}

}  // namespace

void bind_trees(py::module_& module) {
  py::class_<TreeEnsemble>(module, "TreeEnsemble")
      .def("predict", &call_on_samples<&TreeEnsemble::predict, TreeEnsemble>)
      .def("predict_proba", &call_on_samples<&TreeEnsemble::predict_proba, TreeEnsemble>)
      .def("apply", &call_on_samples<&TreeEnsemble::apply, TreeEnsemble>)
      .def("decision_path", compute_decision_paths)
      .def("compute_feature_importances",
           [](const TreeEnsemble& trees, py::handle n_jobs) {
             return to_python(run_without_gil(n_jobs, [&](const Execution& execution) {
               return trees.feature_importances(execution);
             }));
           })
      .def("get_node_arrays", get_node_arrays);

  auto tree = bind_model<TreeModel, TreeEnsemble>(module, "TreeModel");
  bind_fit(tree, "fit", read_tree_options<TreeOptions>, kFitClassifier<fit_tree>);
  tree.def("compute_pruning_path", compute_pruning_path);

  auto forest = bind_model<ForestModel, TreeEnsemble>(module, "ForestModel");
  bind_fit(forest, "fit", read_forest_options,
           [](const auto& input, const auto& options, const Execution& execution) {
             return resume_forest(input.get_previous_or_empty(), input.x, input.labels, options,
                                  input.sample_weight, execution);
           });
  forest.def("get_tree", &ForestModel::get_tree)
      .def("get_sample_indices", [](const ForestModel& model, std::size_t tree_index) {
        return to_python(model.get_sample_indices(tree_index));
      });
}

}  // namespace mlx::classic::bindings
