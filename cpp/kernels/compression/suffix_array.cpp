#include "kernels/compression/suffix_array.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/compression/steps.hpp"

namespace spikebits {
namespace {

using Indices = std::vector<std::int32_t>;

// A suffix rises if it sorts before the next one. A valley rises after one that does not; the
// order of the valleys determines that of all the suffixes.
class Sorter {
 public:
  Sorter(std::span<const std::int32_t> text, std::int32_t alphabet, Worker& worker)
      : text_(text), size_(text.size()), worker_(worker), rises_(size_), buckets_(alphabet + 1) {
    for_steps(size_ - 1, worker_, [&](std::size_t step) {
      const std::size_t i = size_ - 2 - step;
      rises_[i] = (text[i] < text[i + 1]) | ((text[i] == text[i + 1]) & rises_[i + 1]);
    });
    for_steps(size_, worker_, [&](std::size_t i) { ++buckets_[text[i] + 1]; });
    std::partial_sum(buckets_.begin(), buckets_.end(), buckets_.begin());
  }

  Indices sort() {
    Indices valleys;
    for_steps(size_, worker_, [&](std::size_t i) {
      if (is_valley(i)) valleys.push_back(i);
    });
    Indices order = induce(valleys);
    if (valleys.size() < 2) return order;
    const std::int32_t names = name_stretches(order, valleys);
    // At most half as many valleys as symbols, so this recurses at most 31 deep.
    Indices sorted = suffix_array(order, names, worker_);
    order = Indices();
    for_steps(sorted.size(), worker_, [&](std::size_t i) { sorted[i] = valleys[sorted[i]]; });
    return induce(sorted);
  }

 private:
  bool is_valley(std::size_t i) const { return i > 0 && rises_[i] > rises_[i - 1]; }

  Indices induce(const Indices& valleys) const {
    // Suffix 0 induces nothing, so 0 also serves for an empty slot.
    Indices order(size_);
    Indices next(buckets_.begin() + 1, buckets_.end());
    for_steps(valleys.size(), worker_, [&](std::size_t step) {
      const std::int32_t valley = valleys[valleys.size() - 1 - step];
      order[--next[text_[valley]]] = valley;
    });
    next.assign(buckets_.begin(), buckets_.end() - 1);
    order[next[text_.back()]++] = size_ - 1;
    for_steps(size_, worker_, [&](std::size_t rank) {
      const std::int32_t i = order[rank] - 1;
      if (i >= 0 && text_[i] >= text_[i + 1]) order[next[text_[i]]++] = i;
    });
    next.assign(buckets_.begin() + 1, buckets_.end());
    for_steps(size_, worker_, [&](std::size_t step) {
      const std::int32_t i = order[size_ - 1 - step] - 1;
      if (i >= 0 && rises_[i]) order[--next[text_[i]]] = i;
    });
    return order;
  }

  bool same_stretch(std::size_t a, std::size_t b) const {
    while (text_[a] == text_[b]) {
      if (++a == size_ || ++b == size_) return false;
      if (is_valley(a) || is_valley(b)) return is_valley(a) && is_valley(b) && text_[a] == text_[b];
    }
    return false;
  }

  // Replaces `order` by the rank of each stretch from a valley to the next. Returns how many
  // stretches differ.
  std::int32_t name_stretches(Indices& order, const Indices& valleys) const {
    Indices name_at(size_ / 2 + 1);
    std::int32_t names = 0, previous = 0;
    for_steps(size_, worker_, [&](std::size_t rank) {
      const std::int32_t i = order[rank];
      if (!is_valley(i)) return;
      names += names == 0 || !same_stretch(previous, i);
      name_at[i / 2] = names - 1;
      previous = i;
    });
    order = Indices(valleys.size());
    for_steps(order.size(), worker_, [&](std::size_t i) { order[i] = name_at[valleys[i] / 2]; });
    return names;
  }

  std::span<const std::int32_t> text_;
  std::size_t size_;
  Worker& worker_;
  std::vector<std::uint8_t> rises_;
  Indices buckets_;
};

}  // namespace

Indices suffix_array(std::span<const std::int32_t> text, std::int32_t alphabet, Worker& worker) {
  return text.empty() ? Indices() : Sorter(text, alphabet, worker).sort();
}

}  // namespace spikebits
