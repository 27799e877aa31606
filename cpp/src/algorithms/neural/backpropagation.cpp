#include "algorithms/neural/backpropagation.hpp"

#include <cmath>
#include <numeric>

#include "data/row_reader.hpp"
#include "simd/linalg.hpp"
#include "simd/types.hpp"

namespace mlx::classic::neural {
namespace {

/// The maximum number of rows in a ParameterBlock.
constexpr std::size_t kParameterBlockRows = 48;
static_assert(kParameterBlockRows % simd::kMaxLanes == 0, "transpose_rows writes full vectors");

/// The gradient of a larger batch is accumulated over micro-batches of this size.
constexpr std::size_t kMicroBatchSize = 512;
/// The maximum number of samples in a chunk. It is a multiple of 6, so that train_batch does not
/// exceed it by rounding up a chunk's size.
constexpr std::size_t kMaxChunkSamples = 132;

}  // namespace

template <class T>
Backpropagation<T>::Backpropagation(parallel::Executor& executor,
                                    const MlpTrainingData& training_data, const Mlp& model,
                                    std::size_t max_batch_size)
    : executor_(executor),
      training_data_(training_data),
      activation_(make_activation_params(model.activation, model.slope)),
      out_activation_(model.out_activation),
      layers_(make_layers(model.layer_sizes, ParameterLayout::padded)),
      sample_losses_(std::min(max_batch_size, kMicroBatchSize)),
      block_gradients_(executor) {
  for (std::size_t l = 0; l < layers_.size(); ++l) {
    const Layer& layer = layers_[l];
    for (std::size_t first = 0; first < layer.n_inputs; first += kParameterBlockRows)
      blocks_.push_back({l, first, std::min(kParameterBlockRows, layer.n_inputs - first)});
    // The row of intercepts is a separate block.
    blocks_.push_back({l, layer.n_inputs, 1});
    const std::size_t input_stride = get_padded_stride(layer.n_inputs);
    transposed_coefs_.emplace_back(l == 0 ? 0 : layer.n_outputs * input_stride, T{0});
    inputs_.emplace_back(sample_losses_.size() * input_stride, T{0});
    deltas_.emplace_back(sample_losses_.size() * layer.stride, T{0});
  }
  block_squared_norms_.resize(blocks_.size());
  for (base::Buffer<T>& array : state_) array.assign(layers_.back().end(), T{0});
  if (max_batch_size > kMicroBatchSize) gradient_.assign(layers_.back().end(), T{0});
  import_state(kParameters, model.parameters.row<T>(0));
  if (model.moments.rows() == 0) return;
  const Matrix moments(model.moments, kDTypeOf<T>);
  import_state(kFirstMoments, moments.row<T>(0));
  import_state(kSecondMoments, moments.row<T>(1));
}

template <class T>
MlpLossTerms Backpropagation<T>::train_batch(data::IndexView rows, simd::OptimizerParams optimizer,
                                             double alpha) {
  double batch_weight = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) batch_weight += training_data_.weights[rows[i]];
  const double sample_ns = 0.003 * double(sizeof(T) * layers_.back().end());
  MlpLossTerms loss;
  for (std::size_t first = 0; first < rows.size(); first += kMicroBatchSize) {
    const std::size_t n_samples = std::min(kMicroBatchSize, rows.size() - first);
    const data::IndexView micro_batch = rows.slice(first, n_samples);
    const bool is_last = first + n_samples == rows.size();
    // Each chunk reads all parameters, so use the fewest chunks that occupy all threads.
    const std::size_t n_chunks =
        base::round_up(base::ceil_div(n_samples, kMaxChunkSamples), executor_.n_threads());
    parallel::ChunkSchedule sample_schedule(n_samples, 30 + 2 * sample_ns);
    // gemm computes tiles of 6 rows.
    sample_schedule.grain = base::round_up(base::ceil_div(n_samples, n_chunks), 6);
    executor_.for_each_chunk(sample_schedule, [&](const parallel::Chunk& chunk) {
      run_forward_backward(micro_batch, chunk, batch_weight);
    });
    loss.data_loss =
        std::accumulate(sample_losses_.data(), sample_losses_.data() + n_samples, loss.data_loss);

    // This phase is parallel whenever the first was, since its inputs are in those threads' caches.
    const parallel::ChunkSchedule block_schedule(
        blocks_.size(), (sample_schedule.total_ns + 20 * sample_ns) / double(blocks_.size()),
        /*max_grain=*/1);
    executor_.for_each_chunk(block_schedule, [&](const parallel::Chunk& chunk) {
      const ParameterBlock& block = blocks_[chunk.index];
      const Layer& layer = layers_[block.layer_index];
      const std::size_t offset = layer.offset + block.first_row * layer.stride;
      const std::size_t size = block.n_rows * layer.stride;
      T* gradient = gradient_.empty() ? base::ensure_capacity(block_gradients_[chunk], size)
                                      : &gradient_[offset];
      compute_block_gradient(block, n_samples, /*accumulate=*/first > 0, gradient);
      if (!is_last) return;
      const bool is_penalized = !is_intercept_block(block);
      simd::OptimizerParams block_optimizer = optimizer;
      block_optimizer.weight_decay = is_penalized ? alpha / batch_weight : 0;
      const double squared_norm = simd::get_neural_kernels<T>().apply_optimizer_step(
          block_optimizer, gradient, size, &state_[kParameters][offset],
          &state_[kFirstMoments][offset], &state_[kSecondMoments][offset]);
      block_squared_norms_[chunk.index] = is_penalized ? squared_norm : 0;
      update_transposed_coefs(block);
    });
  }
  loss.penalty = alpha / batch_weight / 2 *
                 std::accumulate(block_squared_norms_.begin(), block_squared_norms_.end(), 0.0);
  return loss;
}

template <class T>
void Backpropagation<T>::run_forward_backward(data::IndexView rows, const parallel::Chunk& chunk,
                                              double batch_weight) {
  const auto get_inputs = [&](std::size_t l) {
    return &inputs_[l][chunk.begin * get_padded_stride(layers_[l].n_inputs)];
  };
  const auto get_deltas = [&](std::size_t l) {
    return &deltas_[l][chunk.begin * layers_[l].stride];
  };
  const MatrixView& x = training_data_.x;
  const std::size_t n_samples = chunk.size(), last = layers_.size() - 1;
  const std::size_t x_stride = get_padded_stride(x.cols());
  for (std::size_t i = 0; i < n_samples; ++i) {
    if (i + 8 < n_samples) data::prefetch_row(x, rows[chunk.begin + i + 8]);
    data::copy_row(x, rows[chunk.begin + i], get_inputs(0) + i * x_stride);
  }

  const T* parameters = state_[kParameters].data();
  ActivationBlock<T> activations{get_inputs(0), n_samples, std::ptrdiff_t(x_stride)};
  for (std::size_t l = 0; l < last; ++l) {
    activations = forward_dense(layers_[l], parameters, activations, get_inputs(l + 1));
    simd::get_neural_kernels<T>().apply_activation(activation_, get_inputs(l + 1),
                                                   n_samples * layers_[l].stride);
    executor_.check_cancellation(chunk);
  }
  forward_dense(layers_[last], parameters, activations, get_deltas(last));

  compute_loss_gradient(rows, chunk, batch_weight);
  for (std::size_t l = last; l > 0; --l) {
    const Layer& layer = layers_[l];
    const std::size_t input_stride = get_padded_stride(layer.n_inputs);
    simd::get_matrix_kernels<T>().gemm({n_samples, layer.n_inputs, layer.n_outputs, get_deltas(l),
                                        std::ptrdiff_t(layer.stride), /*a_col_stride=*/1,
                                        transposed_coefs_[l].data(), input_stride, /*c=*/nullptr,
                                        /*c_stride=*/0, get_deltas(l - 1), input_stride});
    simd::get_neural_kernels<T>().apply_activation_gradient(
        activation_, get_inputs(l), get_deltas(l - 1), n_samples * input_stride);
    executor_.check_cancellation(chunk);
  }
}

/// Computes the samples' losses, and replaces the last layer's pre-activations with the derivatives
/// of the loss. For every output activation, that derivative is the output minus the target.
template <class T>
void Backpropagation<T>::compute_loss_gradient(data::IndexView rows, const parallel::Chunk& chunk,
                                               double batch_weight) {
  const std::size_t n_outputs = layers_.back().n_outputs, stride = layers_.back().stride;
  T* const values = &deltas_.back()[chunk.begin * stride];
  const bool is_binary = out_activation_ == OutputActivation::logistic;
  const bool is_classification = is_binary || out_activation_ == OutputActivation::softmax;
  const bool is_poisson = out_activation_ == OutputActivation::exponential;
  // The logistic output is a softmax of (logit, 0), in which the second class comes first.
  const auto get_label_column = [&](std::size_t i) {
    const std::int32_t label = training_data_.labels[rows[chunk.begin + i]];
    return is_binary ? 1 - label : label;
  };
  T label_logits[kMaxChunkSamples] = {}, max_logits[kMaxChunkSamples], exp_sums[kMaxChunkSamples];
  if (is_classification) {
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      if (is_binary) values[i * stride + 1] = 0;
      label_logits[i] = values[i * stride + get_label_column(i)];
    }
    simd::get_neural_kernels<T>().apply_row_softmax(
        values, stride, chunk.size(), is_binary ? 2 : n_outputs, max_logits, exp_sums);
  }
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    const std::size_t row = rows[chunk.begin + i];
    const double normalized_weight = training_data_.get_loss_weight(row) / batch_weight;
    T* deltas = values + i * stride;
    double loss = 0;
    if (is_classification) {
      // The cross-entropy: the log-sum-exp of the logits minus the logit of the label.
      loss = max_logits[i] - label_logits[i] + std::log(exp_sums[i]);
      deltas[get_label_column(i)] -= 1;
    } else {
      for (std::size_t j = 0; j < n_outputs; ++j) {
        const double target = training_data_.targets(row, j), z = deltas[j];
        const double error = (is_poisson ? std::exp(z) : z) - target;
        // Half the Poisson deviance, or half the squared error.
        loss += is_poisson ? error + (target > 0 ? target * (std::log(target) - z) : 0)
                           : error * error / 2;
        deltas[j] = T(error);
      }
    }
    for (std::size_t j = 0; j < n_outputs; ++j) deltas[j] *= T(normalized_weight);
    sample_losses_[chunk.begin + i] = normalized_weight * loss;
  }
}

template <class T>
void Backpropagation<T>::compute_block_gradient(const ParameterBlock& block, std::size_t n_samples,
                                                bool accumulate, T* out) const {
  const Layer& layer = layers_[block.layer_index];
  // gemm writes only to the end of a SIMD vector, while the optimizer reads all of the padding.
  for (std::size_t i = 0; i < block.n_rows && !accumulate; ++i)
    std::fill(out + i * layer.stride + layer.n_outputs, out + (i + 1) * layer.stride, T{0});
  // The input of the intercepts is the constant 1.
  const T one = 1;
  const bool is_intercept = is_intercept_block(block);
  const T* inputs = is_intercept ? &one : &inputs_[block.layer_index][block.first_row];
  const auto input_stride = std::ptrdiff_t(is_intercept ? 0 : get_padded_stride(layer.n_inputs));
  simd::get_matrix_kernels<T>().gemm({block.n_rows, layer.n_outputs, n_samples, inputs,
                                      /*a_row_stride=*/1, input_stride,
                                      deltas_[block.layer_index].data(), layer.stride,
                                      accumulate ? out : nullptr, layer.stride, out, layer.stride});
}

template <class T>
void Backpropagation<T>::update_transposed_coefs(const ParameterBlock& block) {
  // The backward pass uses neither the first layer nor the intercepts.
  if (block.layer_index == 0 || is_intercept_block(block)) return;
  const Layer& layer = layers_[block.layer_index];
  const T* rows[kParameterBlockRows];
  for (std::size_t i = 0; i < block.n_rows; ++i)
    rows[i] = &state_[kParameters][layer.offset + (block.first_row + i) * layer.stride];
  simd::get_matrix_kernels<T>().transpose_rows(
      {rows, block.n_rows, /*first_col=*/0, layer.n_outputs},
      &transposed_coefs_[block.layer_index][block.first_row], get_padded_stride(layer.n_inputs));
}

template <class T>
void Backpropagation<T>::update_all_transposed_coefs() {
  for (const ParameterBlock& block : blocks_) update_transposed_coefs(block);
}

template class Backpropagation<float>;
template class Backpropagation<double>;

}  // namespace mlx::classic::neural
