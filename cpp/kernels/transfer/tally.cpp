#include "kernels/transfer/tally.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace spikebits::transfer {

double Tally::finish(std::int64_t owner, Frequencies* out) {
  static const auto logarithms = [] {
    std::array<double, kSmall> table{};
    for (std::size_t count = 1; count < kSmall; ++count) table[count] = std::log2(double(count));
    return table;
  }();
  double sum = 0;
  const auto take = [&](std::int64_t count, std::int64_t multiplicity, double logarithm) {
    sum += static_cast<double>(count * multiplicity) * logarithm;
    if (!out || count == 0) return;
    out->owner.push_back(owner);
    out->count.push_back(count);
    out->multiplicity.push_back(multiplicity);
  };
  for (std::uint32_t word = 0; word < present_.size(); ++word) {
    for (auto& bits = present_[word]; bits != 0; bits &= bits - 1) {
      const std::uint32_t count = 64 * word + static_cast<std::uint32_t>(std::countr_zero(bits));
      take(count, std::exchange(small_[count], 0), logarithms[count]);
    }
  }
  std::ranges::sort(large_);
  for (auto first = large_.begin(); first != large_.end();) {
    const auto last = std::upper_bound(first, large_.end(), *first);
    take(*first, last - first, std::log2(double(*first)));
    first = last;
  }
  large_.clear();
  return sum;
}

}  // namespace spikebits::transfer
