// The outputs of models that apply Bayes' rule: naive Bayes and Gaussian mixtures.
#pragma once

#include <cstdint>

namespace mlx::classic {

/// What `predict_proba` returns for a sample x and a class or mixture component c.
enum class PosteriorOutput : std::uint8_t {
  probability,      ///< P(c | x)
  log_probability,  ///< log P(c | x), which stays finite where P(c | x) underflows.
  log_joint,        ///< log P(c, x)
};

}  // namespace mlx::classic
