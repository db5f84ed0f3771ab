// Sorting words of any length.
#pragma once

#include "kernels/words/text.hpp"

namespace spikebits {

// A whole word of at most 32 or 64 bits, which are the highest of its key.
template <class Key>
struct ShortWord {
  Key key;
};

struct PlacedWord {
  std::uint64_t key;
  std::uint64_t position;
};

template <class Word>
constexpr int kKeyBits = 8 * sizeof(Word::key);

// Sorts into lexicographic order; `spare` is as long as `words`.
template <class Key>
void sort_words(const Text& text, std::span<ShortWord<Key>> words, ShortWord<Key>* spare,
                Worker& worker);
void sort_words(const Text& text, std::span<PlacedWord> words, PlacedWord* spare, Worker& worker);

}  // namespace spikebits
