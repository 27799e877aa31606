// Validation of and prediction with a multilayer perceptron.
#include <algorithm>
#include <utility>

#include "algorithms/neural/layers.hpp"
#include "base/checks.hpp"
#include "data/row_reader.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"
#include "linalg/decision_values.hpp"
#include "mlx/classic/mlp.hpp"
#include "simd/neural.hpp"

namespace mlx::classic {
namespace {

/// The invariants that prediction relies on.
void check_mlp_shapes(const Mlp& model) {
  const std::vector<std::int64_t>& sizes = model.layer_sizes;
  base::check_at_least("the number of layers", sizes.size(), 2);
  base::check_at_least("each layer size", *std::min_element(sizes.begin(), sizes.end()), 1);
  base::check_argument(model.out_activation <= OutputActivation::softmax,
                       "out_activation must be an OutputActivation enumerator, got ",
                       int(model.out_activation));
  double n_parameters = 0;  // A double, so that a corrupt model cannot overflow it.
  for (std::size_t i = 1; i < sizes.size(); ++i)
    n_parameters += (double(sizes[i - 1]) + 1) * double(sizes[i]);
  base::check_argument(
      model.parameters.rows() == 1 && n_parameters == double(model.parameters.cols()),
      "parameters must have shape (1, ", n_parameters, "), got (", model.parameters.rows(), ", ",
      model.parameters.cols(), ")");
}

/// Converts the last layer's pre-activations in place. The logistic output expands to two columns.
template <class T>
void apply_output_activation(OutputActivation activation, T* values, std::size_t n_rows,
                             std::size_t n_outputs) {
  if (activation == OutputActivation::identity) return;
  const std::size_t stride = neural::get_padded_stride(n_outputs);
  if (activation == OutputActivation::exponential)
    return simd::get_neural_kernels<T>().apply_activation(
        neural::make_activation_params(Activation::exponential, /*slope=*/1), values,
        n_rows * stride);
  const bool is_binary = activation == OutputActivation::logistic;
  // The two probabilities are the softmax of (0, logit).
  for (std::size_t i = 0; i < n_rows && is_binary; ++i)
    values[i * stride + 1] = std::exchange(values[i * stride], T{0});
  base::Buffer<T> scratch(2 * n_rows);
  simd::get_neural_kernels<T>().apply_row_softmax(values, stride, n_rows, is_binary ? 2 : n_outputs,
                                                  scratch.data(), &scratch[n_rows]);
}

/// The number of columns after `depth` layers.
std::size_t count_output_columns(const Mlp& model, std::size_t depth) {
  const bool is_output_layer = depth + 1 == model.layer_sizes.size();
  return is_output_layer && model.out_activation == OutputActivation::logistic
             ? 2
             : model.layer_sizes[depth];
}

template <class T, class Consume>
void run_forward_pass_as(parallel::Executor& executor, const Mlp& model, MatrixView x,
                         std::size_t depth, const Consume& consume) {
  const std::vector<neural::Layer> layers =
      neural::make_layers(model.layer_sizes, neural::ParameterLayout::packed);
  const simd::ActivationParams activation =
      neural::make_activation_params(model.activation, model.slope);
  const std::size_t max_stride = neural::get_padded_stride(
      *std::max_element(model.layer_sizes.begin(), model.layer_sizes.end()));
  parallel::ChunkSchedule schedule(
      x.rows(), /*iteration_ns=*/20 + 0.004 * double(sizeof(T) * layers[depth - 1].end()),
      /*max_grain=*/96);
  // A multiple of the 6 rows of a gemm tile.
  schedule.grain = base::round_up(schedule.grain, 12);
  parallel::PerWorker<base::Buffer<T>> buffers(
      executor, base::Buffer<T>(2 * std::min(schedule.grain, x.rows()) * max_stride, T{0}));
  executor.for_each_chunk(schedule, [&](const parallel::Chunk& chunk) {
    // The two halves of the buffer alternate as a layer's output and input.
    T *outputs = buffers[chunk].data(), *inputs = outputs + chunk.size() * max_stride;
    for (std::size_t i = 0; i < chunk.size(); ++i)
      data::copy_row(x, chunk.begin + i, inputs + i * max_stride);
    neural::ActivationBlock<T> block{inputs, chunk.size(), std::ptrdiff_t(max_stride)};
    const auto check_and_view_block = [&](std::size_t n_cols) {
      const MatrixView view(block.data, kDTypeOf<T>, block.n_rows, n_cols, block.stride);
      for (std::size_t i = 0; i < block.n_rows; ++i)
        base::check_argument(data::is_finite_row(view, i),
                             "the activations of the network overflow on X; rescale X");
      return view;
    };
    check_and_view_block(x.cols());
    for (std::size_t l = 0; l < depth; ++l) {
      block = neural::forward_dense(layers[l], model.parameters.row<T>(0), block, outputs);
      if (l + 1 < layers.size()) {
        simd::get_neural_kernels<T>().apply_activation(activation, outputs,
                                                       block.n_rows * block.stride);
      } else {
        apply_output_activation(model.out_activation, outputs, block.n_rows, layers[l].n_outputs);
      }
      std::swap(outputs, inputs);
    }
    consume(chunk.begin, check_and_view_block(count_output_columns(model, depth)));
  });
}

/// Calls consume(first_row, activations after `depth` layers) for blocks of `x`, in parallel.
template <class Consume>
void run_forward_pass(const Mlp& model, MatrixView x, std::size_t depth, const Execution& execution,
                      const Consume& consume) {
  data::check_dense_shape(x, model.layer_sizes[0]);
  parallel::Executor executor(execution);
  data::run_with_deferred_finite_check(executor, x, [&] {
    model.parameters.dtype() == DType::float32
        ? run_forward_pass_as<float>(executor, model, x, depth, consume)
        : run_forward_pass_as<double>(executor, model, x, depth, consume);
  });
}

Matrix compute_activations(const Mlp& model, MatrixView x, std::size_t depth,
                           const Execution& execution) {
  MatrixBuilder out(model.parameters.dtype(), x.rows(), count_output_columns(model, depth));
  const std::size_t row_size_bytes = out.cols() * get_itemsize(out.dtype());
  run_forward_pass(model, x, depth, execution, [&](std::size_t first_row, MatrixView block) {
    for (std::size_t i = 0; i < block.rows(); ++i)
      std::copy_n(block.row_bytes(i), row_size_bytes,
                  out.mutable_data<char>() + (first_row + i) * row_size_bytes);
  });
  return out;
}

Matrix compute_outputs(const Mlp& model, MatrixView x, const Execution& execution) {
  check_mlp_shapes(model);
  return compute_activations(model, x, model.layer_sizes.size() - 1, execution);
}

}  // namespace

void Mlp::validate() const {
  check_mlp_shapes(*this);
  // Called only to validate its arguments.
  neural::make_activation_params(activation, slope);
  base::check_argument(data::is_finite_row(parameters, 0), "coefs_ and intercepts_ must be finite");
  base::check_argument(out_activation != OutputActivation::logistic || layer_sizes.back() == 1,
                       "a logistic output layer must have 1 unit, got ", layer_sizes.back());
  base::check_argument(solver <= MlpSolver::lbfgs, "solver must be an MlpSolver enumerator, got ",
                       int(solver));
  base::check_argument(
      moments.rows() == 0 || (moments.rows() == 2 && moments.cols() == parameters.cols()),
      "moments must be empty or have shape (2, ", parameters.cols(), "), got (", moments.rows(),
      ", ", moments.cols(), ")");
  // A count in [0, 2^62) cannot overflow int64 when training continues.
  base::check_indices("t_ or n_updates", std::vector{n_samples_seen, n_updates},
                      std::size_t{1} << 62);
}

Matrix Mlp::hidden_activations(const MatrixView& x, std::int64_t layer,
                               const Execution& execution) const {
  check_mlp_shapes(*this);
  const std::size_t n_hidden_layers = layer_sizes.size() - 2;
  base::check_argument(layer >= 0 && std::size_t(layer) < n_hidden_layers, "layer=", layer,
                       " is out of range for ", n_hidden_layers, " hidden layers");
  return compute_activations(*this, x, layer + 1, execution);
}

Matrix MlpRegressorModel::predict(const MatrixView& x, const Execution& execution) const {
  return compute_outputs(*this, x, execution);
}

Matrix MlpClassifierModel::predict_proba(const MatrixView& x, const Execution& execution) const {
  return compute_outputs(*this, x, execution);
}

std::vector<std::int32_t> MlpClassifierModel::predict(const MatrixView& x,
                                                      const Execution& execution) const {
  check_mlp_shapes(*this);
  std::vector<std::int32_t> labels(x.rows());
  run_forward_pass(
      *this, x, layer_sizes.size() - 1, execution, [&](std::size_t first_row, MatrixView block) {
        for (std::size_t i = 0; i < block.rows(); ++i) {
          labels[first_row + i] = std::int32_t(
              block.dtype() == DType::float32
                  ? linalg::find_argmax_strided(block.row<float>(i), block.cols(), /*stride=*/1)
                  : linalg::find_argmax_strided(block.row<double>(i), block.cols(), /*stride=*/1));
        }
      });
  return labels;
}

}  // namespace mlx::classic
