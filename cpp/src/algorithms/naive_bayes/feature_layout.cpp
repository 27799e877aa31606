#include "algorithms/naive_bayes/feature_layout.hpp"

#include <algorithm>
#include <string_view>

#include "data/shape_checks.hpp"
#include "simd/statistics.hpp"
#include "simd/types.hpp"

namespace mlx::classic::naive_bayes {

FeatureGroup::FeatureGroup(const std::vector<FeatureDensity>& densities, FeatureDensity density) {
  // A string search uses memchr. Every prediction runs this, possibly on millions of features.
  const std::string_view codes(reinterpret_cast<const char*>(densities.data()), densities.size());
  const auto code = static_cast<char>(density);
  for (std::size_t first_column = codes.find(code); first_column < codes.size();) {
    const std::string_view window = codes.substr(first_column, FeatureRun::kMaxSize);
    const std::size_t run_size = std::min(window.find_first_not_of(code), window.size());
    runs.push_back({first_column, run_size, size, padded_size});
    size += run_size;
    // kMaxLanes counts floats, so the largest vector holds half as many doubles.
    padded_size += base::round_up(run_size, simd::kMaxLanes / 2);
    first_column = codes.find(code, first_column + run_size);
  }
}

FeatureLayout::FeatureLayout(const NaiveBayesModel& source_model, MatrixView matrix)
    : model(source_model),
      x(matrix),
      gaussian(model.densities, FeatureDensity::gaussian),
      multinomial(model.densities, FeatureDensity::multinomial),
      bernoulli(model.densities, FeatureDensity::bernoulli),
      categorical(model.densities, FeatureDensity::categorical) {
  const bool allows_sparse = multinomial.size == x.cols() || bernoulli.size == x.cols();
  if (allows_sparse) {
    data::check_shape(x, model.n_features());
  } else {
    data::check_dense_shape(x, model.n_features());
  }
}

bool FeatureLayout::validate_tile(const data::RowTile& tile, const FeatureRun& run) const {
  return validate_values(tile.view_rows(run.first_column, run.size), run.first_column);
}

void FeatureLayout::validate_sparse_values(const double* values, std::size_t nnz) const {
  validate_values({&values, /*n_rows=*/1, /*first_col=*/0, nnz}, /*column=*/0);
}

data::ValuePolicy FeatureLayout::get_value_policy(std::size_t column) const {
  const FeatureDensity density = model.densities[column];
  data::ValueDomain domain = data::ValueDomain::real;
  if (density == FeatureDensity::bernoulli && model.requires_binary_values)
    domain = data::ValueDomain::binary;
  if (density == FeatureDensity::multinomial || density == FeatureDensity::categorical)
    domain = data::ValueDomain::count;
  return {data::NanPolicy::missing, data::kMaxAbsValue, domain};
}

bool FeatureLayout::validate_values(const simd::RowSlice& values, std::size_t column) const {
  const simd::ValueRange range = simd::get_statistics_kernels().compute_range(values);
  if (!get_value_policy(column).accepts_range(range))
    data::throw_first_invalid_value(x, [&](std::size_t j) { return get_value_policy(j); });
  return range.has_missing;
}

}  // namespace mlx::classic::naive_bayes
