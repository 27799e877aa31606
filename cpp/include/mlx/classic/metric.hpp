// Distance metrics and their parameters.
//
// Names and definitions follow scipy.spatial.distance, except where an enumerator says otherwise.
// Gower's distance follows Gower (1971). Equal samples are at distance 0 under every metric, but
// see GowerMissingPolicy::skip.
//
// Cost: O(n_features) per distance. Mahalanobis adds O(n_features^2) per sample.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// The distance between two samples a and b. Saved models store a metric by name.
enum class Metric : std::uint8_t {
  euclidean,    ///< The L2 norm of a - b.
  sqeuclidean,  ///< The squared L2 norm of a - b.
  manhattan,    ///< The L1 norm of a - b.
  chebyshev,    ///< The maximum of abs(a - b).
  minkowski,    ///< The Lp norm of a - b, with optional feature weights.
  /// 1 - cos(a, b). A zero vector is at 0 from other zero vectors and at 1 from all else.
  cosine,
  correlation,   ///< The cosine distance after subtracting each sample's mean.
  mahalanobis,   ///< sqrt((a - b)' VI (a - b)), where VI is Distance::inverse_covariance.
  hamming,       ///< The fraction of features that differ.
  haversine,     ///< The angle between (latitude, longitude) pairs, all in radians.
  great_circle,  ///< Meters on the Earth's surface between (latitude, longitude) pairs in degrees.
  gower,         ///< The mean difference over features of mixed types. NaN is a missing value.
  /// Each row holds its distances to the training samples; if sparse, only to its neighbors.
  precomputed,
  seuclidean,     ///< Euclidean, with each feature divided by its standard deviation.
  canberra,       ///< sum(abs(a - b) / (abs(a) + abs(b))).
  braycurtis,     ///< sum(abs(a - b)) / sum(abs(a + b)).
  nan_euclidean,  ///< Euclidean over the features observed in both, rescaled to n_features.

  // Boolean metrics, which treat every nonzero value as true. Of n features, tt are true in both
  // samples, ff in neither, tf only in a and ft only in b; m = tf + ft.
  jaccard,         ///< m / (tt + m).
  dice,            ///< m / (2 tt + m).
  sokalsneath,     ///< 2 m / (tt + 2 m).
  rogerstanimoto,  ///< 2 m / (n + m).
  russellrao,      ///< (n - tt) / n, but 0 for equal samples.
  yule,            ///< 2 tf ft / (tt ff + tf ft).
};

/// Looks up a metric by name.
/// @param name An enumerator's name, or an alias: "l2", "l1", "cityblock", "infinity" or "p".
/// @return The metric.
/// @throws InvalidArgument If `name` is unknown.
Metric parse_metric(std::string_view name);

/// The inverse of parse_metric.
/// @param metric Any metric.
/// @return The enumerator's name.
/// @throws InvalidArgument If `metric` is not an enumerator.
std::string_view to_string(Metric metric);

/// How Gower's distance compares two values a and b of a feature. Saved models store the letters.
enum class GowerKind : char {
  interval = 'i',    ///< abs(a - b) / range.
  clipped = 'c',     ///< min(abs(a - b) / range, 1).
  nominal = 'n',     ///< Each number is a category: 0 if a == b, otherwise 1.
  asymmetric = 'a',  ///< Values are 0 or 1. The feature is skipped if both are 0.
};

/// How Gower's distance treats a missing value (NaN). Saved models store the integers.
enum class GowerMissingPolicy : std::uint8_t {
  /// The feature contributes its expected difference. Equal samples are still at distance 0.
  expected = 0,
  /// The pair skips the feature, as in R's daisy, and is at distance 1 if no feature remains.
  skip = 1,
};

/// How Gower's distance estimates a feature's range. Saved models store the integers.
enum class GowerOutlierPolicy : std::uint8_t {
  keep = 0,  ///< The range is max - min.
  /// The range excludes isolated extreme values, such as the sentinel 99999. A feature that has
  /// them becomes GowerKind::clipped.
  clip = 1,
};

/// The parameters of Gower's distance, which is the weighted mean of the per-feature differences.
/// Each vector has the shape (n_features,), or is empty for its default.
struct MixedColumns {
  /// Default: all GowerKind::interval.
  std::vector<GowerKind> kinds;
  /// Non-negative and not all zero. Default: all 1.
  std::vector<double> weights;
  /// The divisors of interval and clipped features. Default: estimated from the training samples.
  std::vector<double> ranges;

  /// How a missing value contributes to a distance.
  GowerMissingPolicy missing_policy = GowerMissingPolicy::expected;
  /// Whether estimated `ranges` exclude outliers.
  GowerOutlierPolicy outlier_policy = GowerOutlierPolicy::clip;

  // NOLINTBEGIN(readability-redundant-member-init): lets an aggregate initializer omit them
  /// The mean difference of two random observed values. Default: from the training samples.
  std::vector<double> expected_differences = {};
  /// The probability that two random observed values are compared, which is 1 unless the feature is
  /// asymmetric. Estimated together with `expected_differences`.
  std::vector<double> comparison_probabilities = {};
  // NOLINTEND(readability-redundant-member-init)

  /// Checks the enum members. The numeric members are checked when a distance is computed.
  /// @throws InvalidArgument If a policy or an element of `kinds` is not an enumerator.
  void validate() const;
};

/// A metric with its parameters.
struct Distance {
  /// Any metric. `exponent` sets `p`, and the other parameters have their defaults.
  Distance(Metric type = Metric::euclidean, double exponent = 2) : metric(type), p(exponent) {}
  /// The Mahalanobis distance with the inverse covariance `vi`.
  explicit Distance(Matrix vi) : metric(Metric::mahalanobis), inverse_covariance(std::move(vi)) {}
  /// Gower's distance.
  explicit Distance(MixedColumns params) : metric(Metric::gower), columns(std::move(params)) {}

  /// Selects the formula, and so which of the members below apply.
  Metric metric;
  /// For minkowski: the exponent, which is positive and may be infinite.
  double p = 2;
  /// For mahalanobis: positive semi-definite, of shape (n_features, n_features). If empty, it is
  /// estimated from the training samples.
  Matrix inverse_covariance;
  /// For gower. `columns.weights` also holds the feature weights of minkowski and the reciprocal
  /// variances of seuclidean.
  MixedColumns columns;
  /// For mahalanobis, seuclidean and weighted minkowski: subtracted from each sample before it is
  /// transformed, so that a large offset costs no accuracy. It affects only rounding. Shape
  /// (n_features,). If empty, it is estimated from the training samples.
  std::vector<double> origin;
};

}  // namespace mlx::classic
