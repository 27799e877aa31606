// The operations that each density implements on its own features.
#pragma once

#include <functional>

#include "algorithms/naive_bayes/feature_layout.hpp"
#include "algorithms/naive_bayes/training_batch.hpp"
#include "data/row_tile.hpp"
#include "mlx/classic/naive_bayes.hpp"
#include "simd/probability.hpp"

namespace mlx::classic::naive_bayes {

// These add `batch` to the density's statistics in `model`, and recompute the smoothed parameters.
void fit_gaussian(const TrainingBatch& batch, const NaiveBayesOptions& options,
                  NaiveBayesModel& model);
void fit_multinomial(const TrainingBatch& batch, const NaiveBayesOptions& options,
                     NaiveBayesModel& model);
void fit_bernoulli(const TrainingBatch& batch, const NaiveBayesOptions& options,
                   NaiveBayesModel& model);
void fit_categorical(const TrainingBatch& batch, const NaiveBayesOptions& options,
                     NaiveBayesModel& model);

// These add the statistics of `other` to `model`. Its smoothed parameters are stale until it is
// fitted to a batch, which may be empty. The other densities' counts are simply added.
void merge_gaussian(const NaiveBayesModel& other, NaiveBayesModel& model);
void merge_categorical(const NaiveBayesModel& other, NaiveBayesModel& model);

/// Validates one density's features in a tile, and adds their log-likelihoods to the scores.
using LikelihoodTerm = std::function<void(data::RowTile&, const simd::ScoreTile&)>;

// The results borrow `layout`.
LikelihoodTerm make_gaussian_term(const FeatureLayout& layout);
LikelihoodTerm make_multinomial_term(const FeatureLayout& layout);
LikelihoodTerm make_bernoulli_term(const FeatureLayout& layout);
LikelihoodTerm make_categorical_term(const FeatureLayout& layout);

}  // namespace mlx::classic::naive_bayes
