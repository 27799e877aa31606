// A pseudorandom generator whose output is equal on every platform: SplitMix64 (Steele, Lea and
// Flood 2014).
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace mlx::classic::base {

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix_bits(seed)) {}

  /// Returns an independent generator, without advancing this one. For reproducible results, `key`
  /// must identify a task (a restart, step or tree), never a thread.
  Random make_substream(std::uint64_t key) const {
    return Random(state_ ^ mix_bits(key + kGoldenGamma));
  }

  /// Draws 64 random bits.
  std::uint64_t next() { return mix_bits(state_ += kGoldenGamma); }

  /// Draws a uniform value in [0, 1).
  double uniform() {
    // The high 53 bits fill the significand of a double.
    return static_cast<double>(static_cast<std::int64_t>(next() >> 11)) * 0x1p-53;
  }

  /// Draws a standard normal value (Box and Muller 1958). Its last bits depend on the platform's
  /// math library.
  double normal() {
    constexpr double kTwoPi = 6.283185307179586;
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(kTwoPi * uniform());
  }

  /// Draws a uniform integer in [0, count).
  std::size_t uniform_index(std::size_t count) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(count));
  }

  /// The Fisher-Yates shuffle. Unlike that of std::shuffle, its result is equal on every platform.
  template <class Container>
  void shuffle(Container& values) {
    for (std::size_t i = 1; i < values.size(); ++i)
      std::swap(values[i], values[uniform_index(i + 1)]);
  }

 private:
  /// The increment of the state: 2^64 divided by the golden ratio.
  static constexpr std::uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

  /// The output function of SplitMix64, with its published constants.
  static std::uint64_t mix_bits(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_;
};

}  // namespace mlx::classic::base
