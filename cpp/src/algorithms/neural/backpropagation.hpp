// One optimizer step of an MLP, in two parallel phases whose results do not depend on the number of
// threads. First, chunks of samples run the forward and backward passes independently. Then blocks
// of parameters sum their gradients over the samples and are updated.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "algorithms/neural/layers.hpp"
#include "algorithms/neural/mlp_training_data.hpp"
#include "base/buffer.hpp"
#include "data/index_view.hpp"
#include "mlx/classic/mlp.hpp"
#include "parallel/executor.hpp"
#include "simd/neural.hpp"

namespace mlx::classic::neural {

struct MlpLossTerms {
  double data_loss = 0, penalty = 0;
};

/// The arrays that have one element per parameter.
enum StateArray : std::uint8_t { kParameters, kFirstMoments, kSecondMoments };

template <class T>
class Backpropagation {
 public:
  /// Borrows `training_data`. Copies the parameters of `model`, and its moments if it has any.
  Backpropagation(parallel::Executor& executor, const MlpTrainingData& training_data,
                  const Mlp& model, std::size_t max_batch_size);

  /// Takes one step on the batch `rows`, with the L2 penalty `alpha`. Returns the loss before it.
  MlpLossTerms train_batch(data::IndexView rows, simd::OptimizerParams optimizer, double alpha);

  /// `out` has the layout of Mlp::parameters.
  template <class Value>
  void export_state(StateArray array, Value* out) const {
    for_each_parameter_row([&](std::size_t padded_offset, std::size_t offset, std::size_t size) {
      std::copy_n(&state_[array][padded_offset], size, out + offset);
    });
  }

  /// `values` has the layout of Mlp::parameters.
  template <class Value>
  void import_state(StateArray array, const Value* values) {
    for_each_parameter_row([&](std::size_t padded_offset, std::size_t offset, std::size_t size) {
      std::transform(values + offset, values + offset + size, &state_[array][padded_offset],
                     [](Value value) { return T(value); });
    });
    if (array == kParameters) update_all_transposed_coefs();
  }

 private:
  /// Consecutive rows of a layer's coefficients, or its row of intercepts.
  struct ParameterBlock {
    std::size_t layer_index, first_row, n_rows;
  };

  /// Calls visit(offset in `state_`, offset in Mlp::parameters, row size).
  template <class Visit>
  void for_each_parameter_row(const Visit& visit) const {
    std::size_t packed_offset = 0;
    for (const Layer& layer : layers_) {
      for (std::size_t offset = layer.offset; offset < layer.end(); offset += layer.stride) {
        visit(offset, packed_offset, layer.n_outputs);
        packed_offset += layer.n_outputs;
      }
    }
  }

  bool is_intercept_block(const ParameterBlock& block) const {
    return block.first_row == layers_[block.layer_index].n_inputs;
  }

  // `chunk` is a range of `rows`, and `batch_weight` is the total weight of the batch.
  void run_forward_backward(data::IndexView rows, const parallel::Chunk& chunk,
                            double batch_weight);
  void compute_loss_gradient(data::IndexView rows, const parallel::Chunk& chunk,
                             double batch_weight);
  /// Writes the block's gradient over `n_samples` samples to `out`, or adds it if `accumulate`.
  void compute_block_gradient(const ParameterBlock& block, std::size_t n_samples, bool accumulate,
                              T* out) const;
  void update_transposed_coefs(const ParameterBlock& block);
  void update_all_transposed_coefs();

  parallel::Executor& executor_;
  const MlpTrainingData& training_data_;
  simd::ActivationParams activation_;
  OutputActivation out_activation_;
  std::vector<Layer> layers_;
  std::vector<ParameterBlock> blocks_;
  base::Buffer<T> state_[3];  ///< Indexed by StateArray.
  /// Per layer: the coefficients, of shape (n_outputs, n_inputs), the inputs, and the derivatives
  /// of the loss with respect to the pre-activations.
  std::vector<base::Buffer<T>> transposed_coefs_, inputs_, deltas_;
  std::vector<double> sample_losses_, block_squared_norms_;
  /// The full gradient, if a batch spans several micro-batches. Otherwise it is empty, and each
  /// thread holds the gradient of one block.
  base::Buffer<T> gradient_;
  parallel::PerWorker<base::Buffer<T>> block_gradients_;
};

}  // namespace mlx::classic::neural
