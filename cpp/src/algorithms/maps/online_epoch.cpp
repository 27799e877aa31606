#include "algorithms/maps/online_epoch.hpp"

#include <algorithm>
#include <utility>

#include "base/buffer.hpp"

namespace mlx::classic::maps {

void run_online_epoch(parallel::Executor& executor, MatrixView x,
                      const std::vector<std::size_t>& rows, assignment::Codebook& codebook,
                      const LearningRateFunction& compute_learning_rates) {
  base::Buffer<double> distances(codebook.padded_size(), 0.0);
  base::Buffer<double> learning_rates(codebook.padded_size(), 0.0);
  assignment::MaskedSample sample, next_sample;
  codebook.read_sample(x, rows[0], sample);
  codebook.compute_distances(sample, /*first_unit=*/0, codebook.size(), distances.data());
  for_each_step(executor, x, rows, codebook.size(), [&](std::size_t i) {
    codebook.read_sample(x, rows[std::min(i + 1, rows.size() - 1)], next_sample);
    compute_learning_rates(distances.data(), learning_rates.data());
    codebook.update_and_compute_distances(learning_rates.data(), sample, next_sample,
                                          distances.data());
    std::swap(sample, next_sample);
  });
}

}  // namespace mlx::classic::maps
