#include "algorithms/linear/online_training.hpp"

#include <utility>

#include "base/checks.hpp"
#include "base/random.hpp"
#include "simd/types.hpp"

namespace mlx::classic::linear {

void check_linear_unit_options(const LinearUnitOptions& options) {
  base::check_at_least("max_iter", options.max_iter, 1);
  base::check_at_least("n_iter_no_change", options.n_iter_no_change, 1);
  base::check_at_least("tol", options.tol.value_or(0), 0);
}

EpochSampler::EpochSampler(const data::SampleWeights& weights, const LinearUnitOptions& options,
                           std::vector<double> outlier_factors)
    : weights_(weights), options_(options), outlier_factors_(std::move(outlier_factors)) {
  if (!weights.are_small_integers()) {
    rows_ = weights.find_positive_rows();
    weight_scale_ = double(rows_.size()) / weights.total();
    return;
  }
  rows_.reserve(std::size_t(weights.total()));
  for (std::size_t row = 0; row < weights.size(); ++row) {
    for (auto n_repeats = std::size_t(weights[row]); n_repeats > 0; --n_repeats)
      rows_.push_back(row);
  }
}

std::vector<std::size_t> EpochSampler::sample_epoch(std::uint64_t stream_id) const {
  std::vector<std::size_t> order = rows_;
  if (options_.shuffle) base::Random(options_.seed).make_substream(stream_id).shuffle(order);
  return order;
}

OnlineUnit::OnlineUnit(std::size_t n_features, bool fit_intercept)
    : weights(base::round_up(n_features, simd::kMaxLanes), 0.0),
      velocity(weights),
      origin(weights),
      rate_scales(weights),
      state{weights.data(), velocity.data(), origin.data(), rate_scales.data(),
            /*intercept_rate_scale=*/fit_intercept ? 1.0 : 0.0} {
  std::fill_n(rate_scales.begin(), n_features, 1.0);
}

}  // namespace mlx::classic::linear
