#include "data/row_reader.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "data/masked_matrix.hpp"
#include "data/sparse_row.hpp"
#include "datasets.hpp"
#include "matrix_layouts.hpp"
#include "simd/types.hpp"

namespace mlx::classic {
namespace {

/// Doubles each value, and appends the sum of the results as an extra column.
class AppendSum final : public data::RowTransform {
 public:
  explicit AppendSum(std::size_t column_count) : column_count_(column_count) {}

  void transform_rows(double* rows, std::size_t row_count, base::Buffer<double>&) const override {
    for (std::size_t i = 0; i < row_count; ++i, rows += column_count_ + 1) {
      rows[column_count_] = 0;
      for (std::size_t j = 0; j < column_count_; ++j) rows[column_count_] += rows[j] *= 2;
    }
  }

 private:
  std::size_t column_count_;
};

/// Calls check(source, selection) for each combination of a range and a list of indices.
template <class Check>
void for_each_selection(MatrixView x, const Check& check) {
  std::vector<std::size_t> row_indices, selected;
  // Scattered indices. Those in `selected` are below 290, so they are valid in every source.
  for (std::size_t i = 0; i < 290; ++i) row_indices.push_back(i * 7 % x.rows());
  for (std::size_t i = 0; i < 270; ++i) selected.push_back(i * 11 % 280);
  // The arguments of IndexView::range are (first, size).
  for (const data::RowSource& source :
       {data::RowSource(x), data::RowSource(x, data::IndexView::range(5, 290)),
        data::RowSource(x, row_indices)}) {
    for (const data::IndexView selection : {data::IndexView::range(0, 0),
                                            data::IndexView::range(3, 1),
                                            data::IndexView::range(2, 275),
                                            {selected}})
      check(source, selection);
  }
}

TEST(RowReader, MatchesElementAccessInEveryLayout) {
  data::RowReader reader;
  for (const std::size_t column_count : {1, 5, 70}) {
    const data::DenseMatrix expected = make_matrix_with_zeros(300, column_count);
    for (const Matrix& x : make_all_layouts(expected)) {
      for_each_selection(x, [&](const data::RowSource& source, data::IndexView selection) {
        std::size_t visited_count = 0;
        reader.for_each_block(
            source, selection, [&](simd::RowPointers rows, std::size_t offset, std::size_t count) {
              ASSERT_EQ(offset, visited_count);
              for (std::size_t i = 0; i < count; ++i, ++visited_count) {
                const double* row = expected[source.get_matrix_row(selection[offset + i])];
                ASSERT_TRUE(std::equal(row, row + column_count, rows[i]));
              }
            });
        EXPECT_EQ(visited_count, selection.size());
      });
    }
  }
}

template <class T>
void expect_centered_rows(const data::DenseMatrix& values, MatrixView x, Span<double> origin) {
  data::RowReader reader;
  for_each_selection(x, [&](const data::RowSource& source, data::IndexView selection) {
    const simd::BasicRowSlice<T> actual = reader.read_block<T>(source, selection, origin);
    ASSERT_EQ(actual.n_rows, selection.size());
    for (std::size_t i = 0; i < actual.n_rows; ++i) {
      const double* row = values[source.get_matrix_row(selection[i])];
      for (std::size_t j = 0; j < x.cols(); ++j)
        ASSERT_EQ(actual.rows[i][j], T(row[j] - (origin.empty() ? 0 : origin[j])));
    }
  });
}

TEST(RowReader, SubtractsOriginBeforeRounding) {
  const data::DenseMatrix values = make_matrix_with_zeros(300, 3);
  const std::vector<double> origin{0.1, -1e-3, 1.0 / 3};
  for (const Matrix& x : make_all_layouts(values)) {
    if (x.is_sparse()) continue;
    expect_centered_rows<float>(values, x, {});
    expect_centered_rows<float>(values, x, origin);
    expect_centered_rows<double>(values, x, origin);
  }
}

TEST(RowReader, ReadsMatchingDtypeInPlace) {
  const data::DenseMatrix values = make_matrix_with_zeros(10, 3);
  const Matrix x32(values.view(), DType::float32);
  data::RowReader reader;
  EXPECT_EQ(reader.read(values.view(), data::IndexView::range(4, 2))[1], values[5]);
  EXPECT_EQ(reader.read<float>(x32, data::IndexView::range(4, 2))[1], x32.row<float>(5));
}

TEST(RowReader, AppliesTransformWithoutModifyingMatrix) {
  constexpr std::size_t kColumnCount = 4;
  const data::DenseMatrix values = make_matrix_with_zeros(300, kColumnCount);
  const AppendSum transform(kColumnCount);
  for (const Matrix& x : make_all_layouts(values)) {
    for_each_selection(x, [&](const data::RowSource& plain, data::IndexView selection) {
      const data::RowSource source(
          x, plain.row_indices(),
          {&transform, kColumnCount + 1, /*read_ns=*/1, /*is_normalized=*/false});
      const data::DenseMatrix actual = source.to_dense(selection);
      for (std::size_t i = 0; i < selection.size(); ++i) {
        const double* row = values[source.get_matrix_row(selection[i])];
        double expected_sum = 0;
        for (std::size_t j = 0; j < kColumnCount; ++j) {
          ASSERT_EQ(actual[i][j], 2 * row[j]);
          expected_sum += 2 * row[j];
        }
        ASSERT_EQ(actual[i][kColumnCount], expected_sum);
      }
    });
  }
}

TEST(CopyRows, PreservesDtypeAndLayout) {
  const data::DenseMatrix expected = make_matrix_with_zeros(20, 6);
  const std::vector<std::size_t> row_indices{7, 0, 7, 19};
  TestExecution threads;
  for (const Matrix& x : make_all_layouts(expected)) {
    const Matrix copy = data::copy_rows(threads.executor, x, row_indices);
    EXPECT_EQ(copy.dtype(), x.dtype());
    EXPECT_EQ(copy.is_sparse(), x.is_sparse());
    const data::DenseMatrix actual = data::RowSource(copy).to_dense(threads.executor);
    for (std::size_t i = 0; i < row_indices.size(); ++i)
      EXPECT_TRUE(std::equal(actual[i], actual[i] + 6, expected[row_indices[i]]));
  }
}

TEST(SparseRow, MatchesDenseReaderBitForBit) {
  TestExecution threads;
  for (const std::size_t column_count : {2, 100}) {
    for (const Matrix& x : make_all_layouts(make_matrix_with_zeros(50, column_count))) {
      for (const Metric metric : {Metric::euclidean, Metric::cosine}) {
        const distance::MetricSpace space(threads.executor, metric, x);
        const distance::MetricRows source(x, space);
        const data::DenseMatrix expected = source.to_dense();
        data::SparseRow row;
        for (std::size_t i = 0; i < source.size(); ++i) {
          row.read(source, i);
          std::vector<double> actual(source.n_dims());
          double l1_norm = 0, squared_norm = 0;
          for (std::size_t k = 0; k < row.size(); ++k) actual[row.columns()[k]] = row.values()[k];
          for (std::size_t j = 0; j < source.n_dims(); ++j) {
            ASSERT_EQ(actual[j], expected[i][j]);
            l1_norm += std::abs(actual[j]);
            squared_norm += actual[j] * actual[j];
          }
          EXPECT_NEAR(row.compute_l1_norm(), l1_norm, 1e-12);
          EXPECT_NEAR(row.compute_squared_norm(), squared_norm, 1e-12);
        }
      }
    }
  }
}

TEST(MaskedMatrix, PartitionsRowsByMissingValues) {
  const double nan = std::nan(""), values[] = {1, 2, nan, 3, nan, nan, 4, 5};
  const MatrixView x(values, 4, 2);
  TestExecution threads;
  const data::MaskedMatrix masked(threads.executor, x);
  ASSERT_EQ(masked.complete_rows().size(), 2U);
  EXPECT_EQ(masked.complete_rows()[1], 3U);
  EXPECT_EQ(masked.partial_rows(), std::vector<std::size_t>{1});
  EXPECT_EQ(masked.all_missing_rows(), std::vector<std::size_t>{2});

  std::vector<double> storage;
  masked.mask_weights({}, storage);
  EXPECT_EQ(storage, (std::vector<double>{1, 1, 0, 1}));

  const double origin[] = {1, 1};
  std::vector<double> row(2), mask(2);
  data::read_masked_row(x, /*row=*/1, origin, row.data(), mask.data());
  EXPECT_EQ(row, (std::vector<double>{0, 2}));
  EXPECT_EQ(mask, (std::vector<double>{0, 1}));
}

}  // namespace
}  // namespace mlx::classic
