#include "data/masked_matrix.hpp"

#include <algorithm>
#include <cstdint>

#include "base/buffer.hpp"
#include "base/checks.hpp"
#include "data/shape_checks.hpp"
#include "data/validation.hpp"

namespace mlx::classic::data {
namespace {

constexpr ValuePolicy kMaskedValues{NanPolicy::missing, kMaxAbsValue};

enum class RowStatus : std::uint8_t { complete, partial, all_missing, invalid };

RowStatus classify_row(MatrixView x, std::size_t row) {
  if (is_valid_row(x, row, kBoundedValues)) return RowStatus::complete;
  if (!is_valid_row(x, row, kMaskedValues)) return RowStatus::invalid;
  return is_all_nan_row(x, row) ? RowStatus::all_missing : RowStatus::partial;
}

}  // namespace

MaskedMatrix::MaskedMatrix(parallel::Executor& executor, MatrixView x) : x_(x) {
  check_dense_nonempty(x);
  base::Buffer<RowStatus> statuses(x.rows());
  executor.parallel_for(
      parallel::ChunkSchedule(x.rows(), /*iteration_ns=*/3 + 0.3 * double(x.cols())),
      [&](std::size_t row) { statuses[row] = classify_row(x, row); });
  if (std::size_t(std::count(statuses.begin(), statuses.end(), RowStatus::complete)) == x.rows())
    return;
  for (std::size_t row = 0; row < x.rows(); ++row) {
    switch (statuses[row]) {
      case RowStatus::complete: complete_rows_.push_back(row); break;
      case RowStatus::partial: partial_rows_.push_back(row); break;
      case RowStatus::all_missing: all_missing_rows_.push_back(row); break;
      case RowStatus::invalid: throw_first_invalid_value(x, kMaskedValues);
    }
  }
}

SampleWeights MaskedMatrix::mask_weights(Span<double> sample_weights,
                                         std::vector<double>& storage) const {
  const SampleWeights weights(sample_weights, x_.rows());
  if (all_missing_rows_.empty()) return weights;
  storage.resize(x_.rows());
  for (std::size_t row = 0; row < x_.rows(); ++row) storage[row] = weights[row];
  for (const std::size_t row : all_missing_rows_) storage[row] = 0;
  base::check_argument(*std::max_element(storage.begin(), storage.end()) > 0,
                       "X contains only NaN in all rows with a positive sample_weight");
  return {storage, x_.rows()};
}

}  // namespace mlx::classic::data
