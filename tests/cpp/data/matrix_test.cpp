#include "mlx/classic/matrix.hpp"

#include <gtest/gtest.h>

#include <type_traits>
#include <utility>
#include <vector>

#include "datasets.hpp"
#include "mlx/classic/archive.hpp"
#include "mlx/classic/kmeans.hpp"
#include "mlx/classic/neighbors.hpp"

namespace mlx::classic {
namespace {

// `MatrixView view = model.transform(x)` would dangle.
static_assert(!std::is_convertible_v<Matrix, MatrixView>);
static_assert(!std::is_convertible_v<const Matrix, MatrixView>);
static_assert(!std::is_convertible_v<MatrixBuilder, MatrixView>);
static_assert(!std::is_constructible_v<MatrixView, Matrix>);
static_assert(!std::is_assignable_v<MatrixView&, Matrix>);
static_assert(std::is_convertible_v<const Matrix&, MatrixView>);
static_assert(std::is_assignable_v<MatrixView&, Matrix&>);
static_assert(std::is_trivially_copyable_v<MatrixView>);

// Writable elements have one owner.
static_assert(!std::is_copy_constructible_v<MatrixBuilder>);
static_assert(!std::is_convertible_v<MatrixBuilder&, Matrix>);
static_assert(std::is_same_v<decltype(std::declval<Matrix&>().data()), const void*>);

TEST(MatrixBuilder, TransfersElementsWithoutCopy) {
  MatrixBuilder builder(DType::float32, 2, 2);
  const double values[] = {0.1, 2};
  builder.set_values(/*row_index=*/1, /*first_column=*/0, values, /*count=*/2);
  const void* expected_data = builder.data();

  const Matrix matrix = std::move(builder);
  EXPECT_EQ(matrix.data(), expected_data);
  EXPECT_EQ(matrix(1, 0), 0.1F);
  // NOLINTBEGIN(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_EQ(builder.mutable_data<float>(), nullptr);
  EXPECT_EQ(builder.rows(), 0U);
  // NOLINTEND(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
}

TEST(Matrix, CopySharesElementsAndOutlivesOriginal) {
  const double values[] = {1, 2};
  Matrix original(MatrixView(values, 1, 2));
  const Matrix copy = original;
  EXPECT_EQ(copy.data(), original.data());
  original = Matrix();
  EXPECT_EQ(copy(0, 1), 2);
}

TEST(Matrix, TemporaryIsValidArgument) {
  const Matrix x(make_dataset(DatasetKind::blobs, 50, 3).view());
  const KMeansModel model = fit_kmeans(x, {});
  const Matrix distances = model.transform(x);
  const KMeansModel expected = fit_kmeans(distances, {});
  EXPECT_EQ(fit_kmeans(model.transform(x), {}, std::vector<double>(50, 1.0)).inertia,
            fit_kmeans(distances, {}, std::vector<double>(50, 1.0)).inertia);
  EXPECT_EQ(expected.predict(model.transform(x)), expected.labels);

  const NeighborsModel neighbors = fit_neighbors(distances, {});
  EXPECT_EQ(neighbors.kneighbors(model.transform(x)).indices,
            neighbors.kneighbors(distances).indices);
}

TEST(Matrix, OutlivesConsumedArchive) {
  const KMeansModel expected = fit_kmeans(make_dataset(DatasetKind::blobs, 50, 3).view(), {});
  const auto actual =
      from_archive<KMeansModel>(Archive::from_bytes(to_archive(expected).to_bytes()));
  EXPECT_EQ(actual.labels, expected.labels);
  EXPECT_EQ(actual.centers(7, 2), expected.centers(7, 2));
}

}  // namespace
}  // namespace mlx::classic
