// All kernel tables of one instruction set. Only the dispatcher, kernels.cpp and tests that compare
// instruction sets include this. Other code includes the header of the domain that it uses.
#pragma once

#include "simd/cluster_sums.hpp"
#include "simd/distance.hpp"
#include "simd/linalg.hpp"
#include "simd/maps.hpp"
#include "simd/medoids.hpp"
#include "simd/neural.hpp"
#include "simd/probability.hpp"
#include "simd/quantization.hpp"
#include "simd/row_ops.hpp"
#include "simd/search.hpp"
#include "simd/sorting.hpp"
#include "simd/statistics.hpp"
#include "simd/svm.hpp"

namespace mlx::classic::simd {

/// The tables that exist for both float and double.
template <class T>
struct TypedKernels {
  MatrixKernels<T> matrix;
  SvmKernels<T> svm;
  NeuralKernels<T> neural;
};

struct Kernels {
  const char* name;  ///< The instruction set: "baseline", "avx2", "avx512" or "neon".
  RowKernels row;
  DistanceKernels distance;
  SearchKernels search;
  SortingKernels sorting;
  QuantizationKernels quantization;
  LinalgKernels linalg;
  StatisticsKernels statistics;
  ProbabilityKernels probability;
  ClusterSumKernels cluster_sum;
  MedoidKernels medoid;
  MapKernels map;
  WorkingSetKernels working_set;
  TypedKernels<float> float32;
  TypedKernels<double> float64;
};

/// Returns the kernels of the instruction set `name`, or null if this build or CPU lacks it.
const Kernels* find_kernels(const char* name);

}  // namespace mlx::classic::simd
