// Groups the columns of the input by density, and validates their values.
#pragma once

#include <cstddef>
#include <vector>

#include "data/row_tile.hpp"
#include "data/validation.hpp"
#include "mlx/classic/naive_bayes.hpp"

namespace mlx::classic::naive_bayes {

/// Consecutive columns of one density.
struct FeatureRun {
  /// Keeps a tile of the run in the cache.
  static constexpr std::size_t kMaxSize = 128;

  std::size_t first_column, size;
  /// The index of the run's first feature among the features of its density.
  std::size_t offset;
  /// The same index in the kernels' sums, where each run is padded to whole SIMD vectors.
  std::size_t padded_offset;
};

/// All features of one density.
struct FeatureGroup {
  FeatureGroup(const std::vector<FeatureDensity>& densities, FeatureDensity density);

  /// Returns one value per feature of the group. `option` has one value, or one per input column.
  template <class T>
  std::vector<T> select_option_values(const std::vector<T>& option) const {
    std::vector<T> values;
    for (const FeatureRun& run : runs) {
      for (std::size_t i = 0; i < run.size; ++i)
        values.push_back(option[option.size() == 1 ? 0 : run.first_column + i]);
    }
    return values;
  }

  std::vector<FeatureRun> runs;
  std::size_t size = 0, padded_size = 0;
};

/// A model's feature groups in an input matrix. Borrows both. Its methods read only the model's
/// densities and requires_binary_values, so a fit may update the other fields meanwhile.
struct FeatureLayout {
  /// Validates the shape of `matrix`.
  FeatureLayout(const NaiveBayesModel& source_model, MatrixView matrix);

  /// Throws InvalidArgument if the run's columns of `tile` have a value that their density
  /// excludes. Returns whether any of those values is missing.
  bool validate_tile(const data::RowTile& tile, const FeatureRun& run) const;
  /// The same check for the stored values of a sparse row, whose features all have one density.
  void validate_sparse_values(const double* values, std::size_t nnz) const;

  const NaiveBayesModel& model;
  const MatrixView x;
  const FeatureGroup gaussian, multinomial, bernoulli, categorical;

 private:
  data::ValuePolicy get_value_policy(std::size_t column) const;
  /// Applies the policy of `column` to all of `values`. Returns whether any is missing.
  bool validate_values(const simd::RowSlice& values, std::size_t column) const;
};

}  // namespace mlx::classic::naive_bayes
