// The kernel function of an SVC: its parameters, and its rounding error on the training data.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "algorithms/svm/unique_samples.hpp"
#include "mlx/classic/svm.hpp"
#include "parallel/executor.hpp"
#include "simd/svm.hpp"

namespace mlx::classic::svm {

/// Validates the model's kernel parameters, and converts them for the SIMD routines.
simd::KernelParams make_kernel_params(const SvcModel& model);

struct TrainingKernel {
  /// Sets `model.gamma` to `gamma`, or to scikit-learn's "scale" if that is unset.
  TrainingKernel(parallel::Executor& executor, MatrixView training_data,
                 const std::vector<ClassSamples>& classes, std::optional<double> gamma,
                 SvcModel& model);

  /// The typical absolute error of a row's kernel values if they are computed in `dtype`.
  double estimate_error(std::size_t row, DType dtype) const;

  MatrixView x;
  Kernel type;
  simd::KernelParams params{};
  /// Empty, or subtracted from the rows: always with the linear kernel, and with the RBF kernel
  /// before they are rounded to float32.
  std::vector<double> origin;
  /// Whether the kernel may be computed in float32, whose range must hold the intermediate values.
  bool allows_float32 = false;

 private:
  /// The error of each row's kernel values, in units of the rounding error.
  std::vector<double> error_factors_;
};

}  // namespace mlx::classic::svm
