#include "io/migrations.hpp"

#include <cmath>
#include <utility>
#include <vector>

namespace mlx::classic::io {
namespace {

/// Format 1 subtracted from each column its value nearest to zero among the model's stored rows.
std::vector<double> compute_format_1_origin(const Archive& archive) {
  Metric metric{};
  std::vector<double> weights;
  archive.get("metric", metric);
  archive.get("column_weights", weights);
  if (metric != Metric::mahalanobis && metric != Metric::seuclidean &&
      (metric != Metric::minkowski || weights.empty()))
    return {};
  // The name of the field that holds the stored rows depends on the kind of model.
  Matrix rows;
  for (const char* name : {"rows", "components_", "cluster_centers_"}) {
    if (archive.contains(name)) archive.get(name, rows);
  }
  if (rows.is_sparse()) return {};
  if (rows.rows() == 0) {
    // Takes the feature count from the metric's parameters, which the file size bounds. An empty
    // matrix could declare any number of columns.
    Matrix inverse_covariance;
    archive.get("VI", inverse_covariance);
    const bool has_matrix = inverse_covariance.rows() > 0;
    return std::vector<double>(has_matrix ? inverse_covariance.cols() : weights.size());
  }
  std::vector<double> origin(rows.cols(), HUGE_VAL);
  for (std::size_t j = 0; j < rows.cols(); ++j) {
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      const double value = rows(i, j);
      if (std::pair(std::abs(value), value) < std::pair(std::abs(origin[j]), origin[j]))
        origin[j] = value;
    }
  }
  return origin;
}

void migrate_format_1_distances(Archive& archive) {
  if (!archive.contains("column_ranges")) return;  // The model holds no TrainingData.
  // In format 1, Gower's distance skipped missing values and did not clip outliers, so it had no
  // expected differences or comparison probabilities.
  archive.put("skip_missing", true);
  archive.put("clip_outliers", false);
  archive.put("expected_differences", std::vector<double>());
  archive.put("comparison_probabilities", std::vector<double>());
  archive.put("metric_origin", compute_format_1_origin(archive));
  if (archive.kind() != "cluster.DBSCAN") return;
  // In format 1, DBSCAN searched with exactly `eps` as its radius.
  double eps = 0;
  archive.get("eps", eps);
  archive.put("search_radius", eps);
}

// Kinds and field names are literals, because a migration must not change when a model does.
void migrate_format_1(Archive& archive) {
  migrate_format_1_distances(archive);
  if (archive.kind() == "naive_bayes.MixedNB") {
    // Format 1 added the variance floor to each Gaussian variance, and did not store each feature's
    // lowest distinct values.
    archive.put("gaussian_floors_are_added", true);
    archive.put("gaussian_lowest_values", std::vector<double>());
  }
}

}  // namespace

void migrate_archive(Archive& archive) {
  if (archive.get_source_version() < 2) migrate_format_1(archive);
}

}  // namespace mlx::classic::io
