#include "mlx/classic/contingency.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "algorithms/metrics/linear_assignment.hpp"
#include "base/checks.hpp"
#include "base/system_limits.hpp"
#include "data/sample_weights.hpp"

namespace mlx::classic {
namespace {

/// The row or column of a sample. As an unsigned value, the noise label -1 exceeds every cluster.
std::size_t get_table_index(const LabelView& labels, std::size_t sample) {
  return std::min<std::size_t>(static_cast<std::uint32_t>(labels[sample]), labels.n_clusters());
}

void check_dense_table_size(std::size_t n_rows, std::size_t n_columns) {
  base::check_memory_limit(sizeof(double) * double(n_rows) * double(n_columns),
                           "the dense contingency table", "the scores do not need it");
}

double compute_entropy(const std::vector<double>& sums, double total) {
  double entropy = 0;
  for (const double sum : sums) entropy -= sum > 0 ? sum / total * std::log(sum / total) : 0;
  return entropy;
}

double count_pairs(double group_size) { return group_size * (group_size - 1) / 2; }

double count_pairs(const std::vector<double>& group_sizes) {
  double n_pairs = 0;
  for (const double group_size : group_sizes) n_pairs += count_pairs(group_size);
  return n_pairs;
}

}  // namespace

ContingencyTable::ContingencyTable(LabelView labels_true, LabelView labels_pred,
                                   Span<double> sample_weight)
    : n_classes_(labels_true.n_clusters()), n_clusters_(labels_pred.n_clusters()) {
  const std::size_t n = labels_true.size();
  base::check_argument(labels_pred.size() == n,
                       "labels_true and labels_pred have inconsistent numbers of samples: ", n,
                       " and ", labels_pred.size());
  if (n == 0) return;
  const data::SampleWeights weights(sample_weight, n);
  const std::size_t n_rows = n_classes_ + (labels_true.has_noise() ? 1 : 0);
  const std::size_t n_columns = n_clusters_ + (labels_pred.has_noise() ? 1 : 0);
  const auto get_row = [&](std::size_t i) { return get_table_index(labels_true, i); };
  const auto get_column = [&](std::size_t i) { return get_table_index(labels_pred, i); };
  // Stores a nonzero `sum` as an entry, and resets it.
  const auto flush_sum = [&](std::size_t row, std::size_t column, double& sum) {
    if (sum > 0)
      entries_.push_back({std::int32_t(row), std::int32_t(column), std::exchange(sum, 0.0)});
  };

  if (n_rows * n_columns <= n) {
    std::vector<double> sums(n_rows * n_columns);
    for (std::size_t i = 0; i < n; ++i) sums[get_row(i) * n_columns + get_column(i)] += weights[i];
    for (std::size_t i = 0; i < sums.size(); ++i) flush_sum(i / n_columns, i % n_columns, sums[i]);
  } else {
    // A dense table would exceed linear memory, so sort the samples by row and sum each row in
    // turn.
    // A counting sort. row_ends holds the start offset of each row until the samples are placed.
    std::vector<std::size_t> row_ends(n_rows + 1), order(n);
    for (std::size_t i = 0; i < n; ++i) ++row_ends[get_row(i) + 1];
    std::partial_sum(row_ends.begin(), row_ends.end(), row_ends.begin());
    for (std::size_t i = 0; i < n; ++i) order[row_ends[get_row(i)]++] = i;
    std::vector<double> sums(n_columns);
    for (std::size_t row = 0, begin = 0; row < n_rows; begin = row_ends[row++]) {
      for (std::size_t i = begin; i < row_ends[row]; ++i)
        sums[get_column(order[i])] += weights[order[i]];
      for (std::size_t i = begin; i < row_ends[row]; ++i) {
        const std::size_t column = get_column(order[i]);
        flush_sum(row, column, sums[column]);
      }
    }
  }

  row_sums_.resize(n_rows);
  column_sums_.resize(n_columns);
  for (const Entry& entry : entries_) {
    row_sums_[entry.row] += entry.weight;
    column_sums_[entry.column] += entry.weight;
    total_weight_ += entry.weight;
  }
}

Matrix ContingencyTable::to_dense(std::size_t min_rows, std::size_t min_columns) const {
  const std::size_t n_rows = std::max(min_rows, row_sums_.size());
  const std::size_t n_columns = std::max(min_columns, column_sums_.size());
  check_dense_table_size(n_rows, n_columns);
  MatrixBuilder table(DType::float64, n_rows, n_columns);
  std::fill_n(table.mutable_data<double>(), n_rows * n_columns, 0.0);
  for (const Entry& entry : entries_)
    table.set_values(entry.row, entry.column, &entry.weight, /*count=*/1);
  return table;
}

std::vector<std::int64_t> ContingencyTable::find_best_matching(std::size_t first_cluster,
                                                               const Execution& execution) const {
  const std::size_t n_candidates = n_clusters_ - std::min(first_cluster, n_clusters_);
  check_dense_table_size(n_classes_, n_candidates);
  // The solver requires at least as many columns as rows.
  const bool is_transposed = n_classes_ > n_candidates;
  data::DenseMatrix weights(std::min(n_classes_, n_candidates), std::max(n_classes_, n_candidates));
  for (const Entry& entry : entries_) {
    const std::size_t row = entry.row, column = entry.column;
    if (row == n_classes_ || column == n_clusters_ || column < first_cluster) continue;
    const std::size_t candidate = column - first_cluster;
    (is_transposed ? weights[candidate][row] : weights[row][candidate]) = entry.weight;
  }

  parallel::Executor executor(execution);
  const std::vector<std::int64_t> assignment =
      metrics::solve_max_weight_assignment(executor, weights);
  std::vector<std::int64_t> clusters(n_classes_, -1);
  for (std::size_t i = 0; i < assignment.size(); ++i) {
    const auto j = static_cast<std::size_t>(assignment[i]);
    clusters[is_transposed ? j : i] =
        static_cast<std::int64_t>(first_cluster + (is_transposed ? i : j));
  }
  return clusters;
}

double ContingencyTable::compute_diagonal_weight() const {
  const auto get_label = [](std::int32_t index, std::size_t noise_index) {
    return static_cast<std::size_t>(index) == noise_index ? -1 : index;
  };
  double sum = 0;
  for (const Entry& entry : entries_) {
    if (get_label(entry.row, n_classes_) == get_label(entry.column, n_clusters_))
      sum += entry.weight;
  }
  return sum;
}

std::vector<double> ContingencyTable::compute_cluster_entropies() const {
  std::vector<double> entropies(column_sums_.size());
  for (const Entry& entry : entries_) {
    const double column_sum = column_sums_[entry.column];
    entropies[entry.column] += entry.weight / column_sum * std::log2(column_sum / entry.weight);
  }
  return entropies;
}

double ContingencyTable::purity_score() const {
  std::vector<double> column_maxima(column_sums_.size());
  for (const Entry& entry : entries_)
    column_maxima[entry.column] = std::max(column_maxima[entry.column], entry.weight);
  const double majority_weight = std::accumulate(column_maxima.begin(), column_maxima.end(), 0.0);
  return total_weight_ > 0 ? std::min(1.0, majority_weight / total_weight_) : 1;
}

/// The entropy of one labeling given the other, `condition`. Exactly 0 if that determines it.
double ContingencyTable::compute_conditional_entropy(
    std::int32_t Entry::* condition, const std::vector<double>& condition_sums) const {
  double entropy = 0;
  for (const Entry& entry : entries_) {
    entropy +=
        entry.weight / total_weight_ * std::log(condition_sums[entry.*condition] / entry.weight);
  }
  return entropy;
}

double ContingencyTable::homogeneity_score() const {
  const double entropy = compute_entropy(row_sums_, total_weight_);
  return entropy > 0 ? std::max(0.0, 1 - compute_conditional_entropy(&Entry::column, column_sums_) /
                                             entropy)
                     : 1;
}

double ContingencyTable::completeness_score() const {
  const double entropy = compute_entropy(column_sums_, total_weight_);
  return entropy > 0
             ? std::max(0.0, 1 - compute_conditional_entropy(&Entry::row, row_sums_) / entropy)
             : 1;
}

double ContingencyTable::v_measure_score(double beta) const {
  base::check_finite_at_least("beta", beta, 0);
  const double h = homogeneity_score(), c = completeness_score();
  return h * c > 0 ? (1 + beta) * h * c / (beta * h + c) : 0;
}

double ContingencyTable::normalized_mutual_info_score(AverageMethod average_method) const {
  if ((compute_entropy(row_sums_, total_weight_) > 0) !=
      (compute_entropy(column_sums_, total_weight_) > 0))
    return 0;
  // With mutual information I, the homogeneity h is I / H(class), and the completeness c is
  // I / H(cluster).
  const double h = homogeneity_score(), c = completeness_score();
  if (h * c == 0) return 0;
  if (average_method == AverageMethod::min) return std::max(h, c);
  if (average_method == AverageMethod::max) return std::min(h, c);
  return average_method == AverageMethod::geometric ? std::sqrt(h * c) : 2 * h * c / (h + c);
}

double ContingencyTable::adjusted_rand_score() const {
  // The pair confusion matrix. A pair is positive if its samples are in the same cluster.
  double tp = 0;
  for (const Entry& entry : entries_) tp += count_pairs(entry.weight);
  const double fn = count_pairs(row_sums_) - tp, fp = count_pairs(column_sums_) - tp;
  if (fn == 0 && fp == 0) return 1;
  const double tn = count_pairs(total_weight_) - tp - fn - fp;
  return 2 * (tp * tn - fn * fp) / ((tp + fn) * (fn + tn) + (tp + fp) * (fp + tn));
}

}  // namespace mlx::classic
