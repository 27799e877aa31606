// Distributed fitting, for samples that are stored in chunks on many machines. One iteration is:
//
//   1. `accumulate(model, chunk)` computes the sufficient statistics of each chunk.
//   2. The caller adds those matrices elementwise.
//   3. `update(model, sums)` returns the next model.
//
// The result equals one iteration on all samples, up to rounding. Models that need only one pass
// are fitted per chunk and combined with `merge` (naive Bayes) or `join` (forests). Each header
// below declares the steps of its model.
#pragma once

#include "mlx/classic/forest.hpp"
#include "mlx/classic/kmeans.hpp"
#include "mlx/classic/mixture.hpp"
#include "mlx/classic/naive_bayes.hpp"
#include "mlx/classic/som.hpp"
