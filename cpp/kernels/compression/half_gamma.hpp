// The log-gamma and digamma functions at multiples of one half. std::lgamma writes a global.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace spikebits {

class HalfGamma {
 public:
  HalfGamma() {
    log_gamma_[1] = std::log(std::numbers::pi) / 2;
    digamma_[1] = -std::numbers::egamma - 2 * std::numbers::ln2;
    digamma_[2] = -std::numbers::egamma;
    for (std::int64_t halves = 1; halves + 2 < kTabulated; ++halves) {
      log_gamma_[halves + 2] = log_gamma_[halves] + std::log(halves / 2.0);
      digamma_[halves + 2] = digamma_[halves] + 2.0 / halves;
    }
  }

  double log_gamma(std::int64_t halves) const {
    if (halves < kTabulated) return log_gamma_[halves];
    const double x = halves / 2.0;
    return (x - 0.5) * std::log(x) - x + log_gamma_[1] + std::numbers::ln2 / 2 +
           (1 - 1 / (30 * x * x)) / (12 * x);
  }

  double digamma(std::int64_t halves) const {
    if (halves < kTabulated) return digamma_[halves];
    const double x = halves / 2.0;
    return std::log(x) - (0.5 + 1 / (12 * x)) / x;
  }

 private:
  // From here on the asymptotic series are within 1e-12.
  static constexpr std::int64_t kTabulated = 1024;
  std::array<double, kTabulated> log_gamma_{}, digamma_{};
};

}  // namespace spikebits
