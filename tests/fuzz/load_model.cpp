// A libFuzzer target for model files. It recomputes the input's checksum, so that mutations get
// past that check, then loads the model and runs a query.
#include <cstddef>
#include <cstdint>
#include <string>

#include "io/crc32.hpp"
#include "mlx/classic/classic.hpp"

namespace mlx::classic {
namespace {

/// Shape (3, 4). The models in tests/data/format-1 have 4 features.
constexpr double kQueryValues[] = {1, 1, 1, 1, 0, 2, 3, 1, 9, 0, 0, 4};

template <class Model>
void run_query(const Model& model, MatrixView x) {
  model.predict(x);
}
void run_query(const NeighborsModel& model, MatrixView x) { model.kneighbors(x); }
void run_query(const FeatureAgglomerationModel& model, MatrixView x) { model.transform(x); }
void run_query(const HopfieldModel& model, MatrixView x) {
  // Only the first row of x is binary, as a Hopfield network requires.
  model.energy(MatrixView(x.row<double>(0), 1, 4));
}

/// Does nothing unless the archive's kind is that of one of `Models`.
template <class... Models>
void load_and_query(const Archive& archive) {
  const MatrixView x(kQueryValues, 3, 4);
  ((archive.kind() == Models::kind ? run_query(from_archive<Models>(archive), x) : void()), ...);
}

}  // namespace
}  // namespace mlx::classic

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace mlx::classic;
  std::uint32_t checksum = 0;
  if (size < sizeof checksum) return 0;
  std::string bytes(data, data + size - sizeof checksum);
  checksum = io::crc32(bytes);
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
  try {
    load_and_query<AdalineModel, AgglomerativeModel, DbscanModel, DivisiveModel,
                   FeatureAgglomerationModel, ForestModel, GrowingGasModel, HdbscanModel,
                   HopfieldModel, KMeansModel, KMedoidsModel, KNeighborsClassifierModel,
                   KNeighborsRegressorModel, LinearSvcModel, MiniBatchKMeansModel,
                   MixtureClassifierModel, MixtureModel, MlpClassifierModel, MlpRegressorModel,
                   NaiveBayesModel, NeighborsModel, NeuralGasModel, OpticsModel, PerceptronModel,
                   RbfClassifierModel, RbfRegressorModel, SomModel, SvcModel, TreeModel>(
        Archive::from_bytes(bytes));
  } catch (const InvalidArgument&) {
    return 0;
  } catch (const InsufficientMemory&) {
    return 0;
  }
  return 0;
}
