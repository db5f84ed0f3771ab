// Sorting words of any length.
#pragma once

#include "kernels/words/text.hpp"

namespace spikebits {

// A word of at most 64 bits.
struct ShortWord {
  std::uint64_t key;
};

struct PlacedWord {
  std::uint64_t key;
  std::uint64_t position;
};

// Sorts into lexicographic order; `spare` is as long as `words`.
void sort_words(const Text& text, std::span<ShortWord> words, ShortWord* spare, Worker& worker);
void sort_words(const Text& text, std::span<PlacedWord> words, PlacedWord* spare, Worker& worker);

}  // namespace spikebits
