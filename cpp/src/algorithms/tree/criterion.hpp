// The split criteria. For a set of samples with class weights w[c] and total weight W,
//
//     W * impurity = get_pure_proxy(W) - compute_proxy(sum over c of compute_term(w[c]), W).
//
// The pure proxy is linear in W, so the best split maximizes the sum of its children's proxies.
// That sum is the proxy improvement, as in scikit-learn's `proxy_impurity_improvement`.
//
// Sample weights are scaled to integers, whose sums are exact, so that no proxy depends on the
// order of the samples.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <variant>

namespace mlx::classic::tree {

/// Impurity 1 - sum(p^2). Its comments also specify the members of Entropy.
struct Gini {
  static double compute_term(double class_weight) { return class_weight * class_weight; }
  /// The increase of a class's term in the left child, whose weight rises by `delta` from `before`
  /// to `after`.
  static double compute_left_increase(double before, double after, double delta) {
    return (before + after) * delta;
  }
  /// The matching decrease in the right child: term(total - before) - term(total - after).
  static double compute_right_decrease(double total, double /*before*/, double /*after*/,
                                       double delta, double left_increase) {
    return (total + total) * delta - left_increase;
  }
  static double compute_proxy(double term_sum, double weight) { return term_sum / weight; }
  /// The proxy of samples of a single class, which is the maximum.
  static double get_pure_proxy(double weight) { return weight; }
  /// Whether the proxy improvement may exceed `bound`. It avoids the divisions.
  static bool may_exceed(double bound, double left_terms, double left_weight, double right_terms,
                         double right_weight, double margin) {
    return left_terms * right_weight + margin > (bound * right_weight - right_terms) * left_weight;
  }
  /// The `margin` of may_exceed that covers this relative error in the sums of terms.
  static double compute_margin(double weight, double relative_error) {
    return relative_error * weight * weight * weight;
  }
  /// Whether sums of terms are exact for integer weights with this total. Below 2^25, their squares
  /// fit the 53 bits of a double.
  static bool has_exact_terms(double weight) { return weight < 0x1p25; }
};

/// Impurity -sum(p * log2(p)).
struct Entropy {
  /// Optional: the term of every integer up to the tree's total weight.
  const double* term_table = nullptr;

  double compute_term(double class_weight) const {
    if (term_table != nullptr) return term_table[static_cast<std::int64_t>(class_weight)];
    return class_weight > 0 ? class_weight * std::log2(class_weight) : 0;
  }
  double compute_left_increase(double before, double after, double /*delta*/) const {
    return compute_term(after) - compute_term(before);
  }
  double compute_right_decrease(double total, double before, double after, double /*delta*/,
                                double /*left_increase*/) const {
    return compute_term(total - before) - compute_term(total - after);
  }
  double compute_proxy(double term_sum, double weight) const {
    return term_sum - compute_term(weight);
  }
  static double get_pure_proxy(double /*weight*/) { return 0; }
  bool may_exceed(double bound, double left_terms, double left_weight, double right_terms,
                  double right_weight, double margin) const {
    return compute_proxy(left_terms, left_weight) + compute_proxy(right_terms, right_weight) +
               margin >
           bound;
  }
  static double compute_margin(double weight, double relative_error) {
    // A term is weight * log2(weight), and that logarithm is below 64.
    return 64 * relative_error * weight;
  }
  static bool has_exact_terms(double /*weight*/) { return false; }
};

/// For the code outside the inner loops, which is compiled once for all criteria.
using AnyCriterion = std::variant<Gini, Entropy>;

template <class CriterionType>
double sum_terms(const CriterionType& criterion, const double* class_weights,
                 std::size_t n_classes) {
  double term_sum = 0;
  for (std::size_t c = 0; c < n_classes; ++c) term_sum += criterion.compute_term(class_weights[c]);
  return term_sum;
}

inline double get_pure_proxy(const AnyCriterion& any_criterion, double weight) {
  return std::visit([&](const auto& criterion) { return criterion.get_pure_proxy(weight); },
                    any_criterion);
}

/// Returns weight * impurity, where `weight` is the sum of `class_weights`.
inline double compute_weighted_impurity(const AnyCriterion& any_criterion,
                                        const double* class_weights, std::size_t n_classes,
                                        double weight) {
  return std::visit(
      [&](const auto& criterion) {
        const double term_sum = sum_terms(criterion, class_weights, n_classes);
        return std::max(
            0.0, criterion.get_pure_proxy(weight) - criterion.compute_proxy(term_sum, weight));
      },
      any_criterion);
}

/// The class weights of both children, while a splitter moves samples from right to left. It is
/// small and borrows its arrays, so that it can stay in registers.
template <class CriterionType>
class SplitStatistics {
 public:
  /// All samples start in the right child. `sum_left` is scratch memory of shape (n_classes,).
  SplitStatistics(CriterionType criterion, const double* sum_total, std::int64_t* sum_left,
                  std::size_t n_classes, double node_weight, std::size_t n_samples)
      : criterion_(criterion),
        sum_total_(sum_total),
        sum_left_(sum_left),
        n_classes_(n_classes),
        node_weight_(node_weight),
        right_terms_(sum_terms(criterion, sum_total, n_classes)),
        // The relative error allows 2^-50 per sample and class, plus 2048 further operations.
        margin_(
            criterion.compute_margin(node_weight, double(n_samples + n_classes + 2048) * 0x1p-50)),
        has_exact_terms_(criterion.has_exact_terms(node_weight)) {}

  /// Returns a copy of these initial statistics, in which samples can be moved. All copies use the
  /// same `sum_left`, so this invalidates the previous one.
  SplitStatistics start_scan() const {
    std::fill_n(sum_left_, n_classes_, 0);
    return *this;
  }

  /// A negative `weight` moves back to the right child.
  void move_left(std::size_t label, double weight) {
    const double before = double(sum_left_[label]), after = before + weight;
    sum_left_[label] += std::int64_t(weight);
    const double increase = criterion_.compute_left_increase(before, after, weight);
    left_terms_ += increase;
    right_terms_ -=
        criterion_.compute_right_decrease(sum_total_[label], before, after, weight, increase);
    left_weight_ += weight;
  }

  double left_weight() const { return left_weight_; }
  double right_weight() const { return node_weight_ - left_weight_; }

  /// A fast filter for compute_proxy_improvement() > bound, without false negatives.
  bool may_exceed(double bound) const {
    return criterion_.may_exceed(bound, left_terms_, left_weight_, right_terms_, right_weight(),
                                 margin_);
  }

  /// An upper bound on the proxy improvement after any part of `class_weights` has moved left, or
  /// infinity. The proxy is convex, and such a move is the mean of `n_present` single-class moves,
  /// each by up to `n_present` times that class's weight.
  double compute_upper_bound(const double* class_weights) const {
    constexpr double kUnbounded = std::numeric_limits<double>::infinity();
    if (left_weight_ == 0) return kUnbounded;
    const auto n_present = double(std::count_if(class_weights, class_weights + n_classes_,
                                                [](double weight) { return weight > 0; }));
    const double current = criterion_.compute_proxy(left_terms_, left_weight_) +
                           criterion_.compute_proxy(right_terms_, right_weight());
    double gain_sum = 0;
    for (std::size_t c = 0; c < n_classes_; ++c) {
      const double delta = n_present * class_weights[c];
      const double before = double(sum_left_[c]), after = before + delta;
      // A right child of little weight would amplify the rounding error of the terms.
      if (after > sum_total_[c] || right_weight() - delta < node_weight_ * 0x1p-12)
        return kUnbounded;
      const double increase = criterion_.compute_left_increase(before, after, delta);
      const double decrease =
          criterion_.compute_right_decrease(sum_total_[c], before, after, delta, increase);
      const double moved =
          criterion_.compute_proxy(left_terms_ + increase, left_weight_ + delta) +
          criterion_.compute_proxy(right_terms_ - decrease, right_weight() - delta);
      gain_sum += std::max(0.0, moved - current);
    }
    // The last term is a margin for rounding error.
    return current + gain_sum / n_present + node_weight_ * 0x1p-26;
  }

  /// Neither child may be empty. Running sums that are inexact are recomputed, so that the result
  /// does not depend on the order of the moves.
  double compute_proxy_improvement() const {
    double left_terms = has_exact_terms_ ? left_terms_ : 0;
    double right_terms = has_exact_terms_ ? right_terms_ : 0;
    for (std::size_t c = 0; !has_exact_terms_ && c < n_classes_; ++c) {
      left_terms += criterion_.compute_term(double(sum_left_[c]));
      right_terms += criterion_.compute_term(sum_total_[c] - double(sum_left_[c]));
    }
    return criterion_.compute_proxy(left_terms, left_weight_) +
           criterion_.compute_proxy(right_terms, right_weight());
  }

 private:
  CriterionType criterion_;
  const double* sum_total_;
  /// Integers have the lower latency, and each move depends on the previous store to its class.
  std::int64_t* sum_left_;
  std::size_t n_classes_;
  double node_weight_, left_weight_ = 0, left_terms_ = 0, right_terms_, margin_;
  bool has_exact_terms_;
};

}  // namespace mlx::classic::tree
