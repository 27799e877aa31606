#include "algorithms/mixture/covariance_layout.hpp"

#include "base/checks.hpp"

namespace mlx::classic::mixture {

void check_shapes(const MixtureParams& params) {
  const CovarianceType type = params.covariance_type;
  base::check_argument(type <= CovarianceType::spherical,
                       "covariance_type must be full, tied, diag or spherical, got the code ",
                       int(type));
  const std::size_t n_components = params.n_components();
  base::check_at_least("n_components", n_components, 1);
  base::check_at_least("n_features", params.n_features, 1);
  const auto n_features = static_cast<std::size_t>(params.n_features);
  // Divides, since n_components * n_features could overflow for a corrupt n_features.
  base::check_argument(
      params.means.size() % n_features == 0 && params.means.size() / n_features == n_components,
      "means_ must have shape (n_components, n_features) = (", n_components, ", ", n_features,
      "), got ", params.means.size(), " elements");
  const std::size_t size =
      count_covariances(type, n_components) * get_covariance_size(type, n_features);
  base::check_argument(
      params.covariances.size() == size && params.precisions_cholesky.size() == size,
      "covariances_ and precisions_cholesky_ must have ", size, " elements each, got ",
      params.covariances.size(), " and ", params.precisions_cholesky.size());
}

void check_same_covariance_type(const char* operation, const MixtureParams& params,
                                const MixtureOptions& options) {
  const auto get_name = [](CovarianceType type) {
    constexpr const char* kNames[] = {"full", "tied", "diag", "spherical"};
    return type <= CovarianceType::spherical ? kNames[int(type)] : "unknown";
  };
  base::check_argument(options.covariance_type == params.covariance_type, operation,
                       " requires the covariance_type of the previous fit, '",
                       get_name(params.covariance_type), "', got '",
                       get_name(options.covariance_type), "'");
}

}  // namespace mlx::classic::mixture
