#include "kernels/words/columns.hpp"

#include <utility>

namespace spikebits {

Column::Column(const Text& text, std::size_t start, Worker& worker)
    : text_(text),
      worker_(worker),
      words_(text.trials),
      spare_(text.trials),
      ids_(text.trials),
      counts_(text.trials) {
  for (std::size_t trial = 0; trial < text.trials; ++trial) {
    const std::uint64_t position = text.position(trial, start);
    words_[trial] = {text.limb(position), position};
  }
  sort_words(text_, words_, spare_.data(), worker_);
  tally();
}

// One pass of a stable radix sort, as in the positional Burrows-Wheeler transform (Durbin 2014).
void Column::step_back() {
  constexpr std::size_t kMostDigitBits = 8, kLimbsPerCheckpoint = 1 << 16;
  const Text text = text_;
  const std::size_t stride = text.stride(), added = std::min(stride, text.word_bits());
  if ((work_ += text.trials * divide_up(text.word_bits(), 64)) >= kLimbsPerCheckpoint) {
    worker_.checkpoint();
    work_ = 0;
  }
  const std::uint64_t whole = Text::leading(text.word_bits()), head = Text::leading(added);
  PlacedWord *const words = words_.data(), *const spare = spare_.data();
  std::size_t silent = 0;
  for (std::size_t i = 0; i < text.trials; ++i) {
    const std::uint64_t position = words[i].position - stride, key = text.window(position) & whole;
    spare[i] = {key, position};
    silent += (key & head) == 0;
  }
  // Words whose new letters are all zero come first.
  for (std::size_t i = 0, low = 0; i < text.trials; ++i) {
    const std::size_t quiet = (spare[i].key & head) == 0, high = silent + i - low;
    words[high ^ ((high ^ low) & -quiet)] = spare[i];
    low += quiet;
  }
  const std::span others = std::span(words_).subspan(added > 64 ? 0 : silent);
  if (added > kMostDigitBits) {
    sort_words(text, others, spare, worker_);
  } else if (added > 1) {
    std::size_t places[1 << kMostDigitBits];
    const std::size_t digits = std::size_t{1} << added;
    std::fill_n(places, digits, 0);
    for (const PlacedWord& word : others) ++places[word.key >> (64 - added)];
    for (std::size_t d = 0, sum = 0; d < digits; ++d) sum += std::exchange(places[d], sum);
    for (const PlacedWord& word : others) spare[places[word.key >> (64 - added)]++] = word;
    std::copy_n(spare, others.size(), others.begin());
  }
  tally();
}

void Column::tally() {
  const Text text = text_;
  const PlacedWord* const words = words_.data();
  std::int64_t* const counts = counts_.data();
  // First the end of each run of equal words, then its length.
  std::size_t distinct = 0;
  for (std::size_t i = 1; i < text.trials; ++i) {
    bool differs = words[i].key != words[i - 1].key;
    if (text.is_long() && !differs) {
      differs = text.common_bits(words[i].position, words[i - 1].position, 64) < text.word_bits();
    }
    counts[distinct] = static_cast<std::int64_t>(i);
    distinct += differs;
  }
  counts[distinct] = static_cast<std::int64_t>(text.trials);
  distinct_ = distinct + 1;
  std::int64_t first = 0;
  for (std::size_t run = 0; run <= distinct; ++run) {
    ids_[run] = text.is_long() ? words[first].position : words[first].key;
    first += counts[run] -= first;
  }
}

}  // namespace spikebits
