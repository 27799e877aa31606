#include "algorithms/neural/layers.hpp"

#include "base/checks.hpp"

namespace mlx::classic::neural {

simd::ActivationParams make_activation_params(Activation activation, double slope) {
  base::check_argument(activation <= Activation::exponential,
                       "activation must be an Activation enumerator, got ", int(activation));
  // The upper bound keeps `slope` within the range of float32.
  base::check_argument(slope > 0 && slope < 1e30, "slope must be in (0, 1e30), got ", slope);
  return {static_cast<simd::ActivationParams::Type>(activation), slope};
}

std::vector<Layer> make_layers(const std::vector<std::int64_t>& layer_sizes,
                               ParameterLayout layout) {
  std::vector<Layer> layers;
  for (std::size_t i = 1; i < layer_sizes.size(); ++i) {
    const std::size_t n_inputs = layer_sizes[i - 1], n_outputs = layer_sizes[i];
    layers.push_back(
        {n_inputs, n_outputs, layers.empty() ? 0 : layers.back().end(),
         layout == ParameterLayout::padded ? get_padded_stride(n_outputs) : n_outputs});
  }
  return layers;
}

}  // namespace mlx::classic::neural
