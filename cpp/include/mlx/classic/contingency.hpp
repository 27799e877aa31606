// External validity indices: scores of the agreement between a clustering and known classes.
//
// Every score is computed from the contingency table, whose entry (i, j) is the total weight of the
// samples of class i in cluster j. Only its nonzero entries are stored, so time and memory are
// linear in the number of samples and in the largest label.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mlx/classic/execution.hpp"
#include "mlx/classic/labels.hpp"
#include "mlx/classic/matrix.hpp"

namespace mlx::classic {

/// The mean of the two labelings' entropies that normalizes their mutual information.
enum class AverageMethod : std::uint8_t { min, geometric, arithmetic, max };

/// The contingency table of two labelings, with a row per class and a column per cluster. As in
/// scikit-learn, the scores treat noise (label -1) as one more class or cluster. Its row or column
/// follows that of the largest label.
class ContingencyTable {
 public:
  /// @param labels_true The class of each sample, (n_samples,).
  /// @param labels_pred The cluster of each sample, (n_samples,).
  /// @param sample_weight (n_samples,), or empty for all 1. A weight counts as repeated samples.
  /// @throws InvalidArgument if the sizes differ, or for an invalid weight.
  ContingencyTable(LabelView labels_true, LabelView labels_pred, Span<double> sample_weight = {});

  /// @param min_rows,min_columns The table is padded with zeros to at least this shape.
  /// @return The table as a float64 matrix.
  /// @throws InsufficientMemory if it does not fit in memory.
  Matrix to_dense(std::size_t min_rows = 0, std::size_t min_columns = 0) const;

  /// Matches classes one-to-one with clusters so that the total weight of the matched entries is
  /// maximal (Kuhn 1955). Noise is never matched. Cost: up to cubic in the number of labels.
  /// @param first_cluster Clusters with a lower index are not matched.
  /// @param execution Threads, cancellation and progress.
  /// @return The cluster of each class, or -1 if it has none, (n_classes,).
  /// @throws InsufficientMemory if the dense table does not fit in memory.
  std::vector<std::int64_t> find_best_matching(std::size_t first_cluster = 0,
                                               const Execution& execution = {}) const;

  /// The total weight of the samples.
  double total_weight() const { return total_weight_; }
  /// @return The total weight of the samples whose two labels are equal.
  double compute_diagonal_weight() const;
  /// @return The entropy of the classes within each cluster, in bits, with an entry per column.
  std::vector<double> compute_cluster_entropies() const;

  /// @return The weighted fraction of the samples that belong to their cluster's majority class.
  double purity_score() const;
  /// @return 1 - H(class | cluster) / H(class) (Rosenberg and Hirschberg 2007).
  double homogeneity_score() const;
  /// @return 1 - H(cluster | class) / H(cluster) (Rosenberg and Hirschberg 2007).
  double completeness_score() const;
  /// @param beta The weight of completeness relative to homogeneity.
  /// @return Their weighted harmonic mean (Rosenberg and Hirschberg 2007).
  /// @throws InvalidArgument if `beta` is negative or not finite.
  double v_measure_score(double beta = 1) const;
  /// @param average_method How H(class) and H(cluster) are averaged.
  /// @return The mutual information divided by that average.
  double normalized_mutual_info_score(
      AverageMethod average_method = AverageMethod::arithmetic) const;
  /// @return The Rand index adjusted for chance (Hubert and Arabie 1985).
  double adjusted_rand_score() const;

 private:
  struct Entry {
    std::int32_t row, column;
    double weight;
  };

  double compute_conditional_entropy(std::int32_t Entry::* condition,
                                     const std::vector<double>& condition_sums) const;

  /// These counts exclude noise, so they are also the indices of the noise row and column.
  std::size_t n_classes_, n_clusters_;
  std::vector<Entry> entries_;
  std::vector<double> row_sums_, column_sums_;
  double total_weight_ = 0;
};

}  // namespace mlx::classic
