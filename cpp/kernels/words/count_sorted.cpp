// Words are taken in batches, so that memory follows the distinct words. A small table absorbs the
// frequent ones; the rest are split into buckets, sorted, and merged with those already known.
#include <numeric>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/words/count.hpp"
#include "kernels/words/sort.hpp"

namespace spikebits {
namespace {

constexpr std::size_t kWordsPerItem = 1 << 17, kLeastBatch = 1 << 24;

// Like a floating-point number: the place of the first spike, then the bits after it. That keeps
// the order, and spreads sparse and dense words alike.
constexpr std::size_t kMantissa = 6, kBuckets = 65 << kMantissa;

std::size_t bucket_of(std::uint64_t key) {
  const int zeros = std::countl_zero(key);
  return std::size_t(64 - zeros) << kMantissa | key << zeros % 64 << 1 >> (64 - kMantissa);
}

struct Entry {
  std::uint64_t key;
  std::int64_t count;
};

// Each slot counts the first word that reached it, which tends to be a frequent one.
class FrequentWords {
 public:
  // Counts what it can, and moves the other words to the front. Returns their number.
  std::size_t absorb(ShortWord* words, std::size_t count) {
    slots_.resize(std::size_t{1} << kSlotBits);
    std::size_t kept = 0;
    // Silence is taken out first: each of its counts would wait for the one before.
    for (std::size_t i = 0; i < count; ++i) {
      const ShortWord word = words[i];
      words[kept] = word;
      kept += word.key != 0;
    }
    silent_ += static_cast<std::int64_t>(count - kept);
    if (tried_ > slots_.size() && 2 * missed_ > tried_) return kept;
    std::size_t missed = 0;
    for (std::size_t i = 0; i < kept; ++i) {
      const std::uint64_t key = words[i].key;
      Entry& slot = slots_[(key ^ key >> 29) * 0x9e3779b97f4a7c15 >> (64 - kSlotBits)];
      if (slot.count == 0) slot.key = key;
      const bool hit = slot.key == key;
      slot.count += hit;
      words[missed].key = key;
      missed += !hit;
    }
    tried_ += kept;
    missed_ += missed;
    return missed;
  }

  void append_to(std::vector<Entry>& entries) const {
    if (silent_ > 0) entries.push_back({0, silent_});
    std::ranges::copy_if(slots_, std::back_inserter(entries),
                         [](Entry slot) { return slot.count > 0; });
  }

 private:
  static constexpr int kSlotBits = 15;
  std::vector<Entry> slots_;
  std::int64_t silent_ = 0;
  std::size_t tried_ = 0, missed_ = 0;
};

WordCounts merged(const WordCounts& known, const std::vector<FrequentWords>& tables) {
  std::vector<Entry> entries;
  for (const FrequentWords& table : tables) table.append_to(entries);
  std::ranges::sort(entries, {}, &Entry::key);
  WordCounts all(known.size + entries.size());
  all.size = 0;
  const auto add = [&](std::uint64_t id, std::int64_t count) {
    if (all.size == 0 || all.ids[all.size - 1] != id) {
      all.ids[all.size] = id;
      all.counts[all.size++] = 0;
    }
    all.counts[all.size - 1] += count;
  };
  std::size_t old = 0;
  for (const Entry entry : entries) {
    for (; old < known.size && known.ids[old] < entry.key; ++old)
      add(known.ids[old], known.counts[old]);
    add(entry.key, entry.count);
  }
  for (; old < known.size; ++old) add(known.ids[old], known.counts[old]);
  return all;
}

template <class Word>
class Batch {
  static constexpr bool kLong = std::is_same_v<Word, PlacedWord>;

 public:
  Batch(const Text& text, std::size_t first, std::size_t count, const Execution& execution)
      : text_(text),
        first_(first),
        count_(count),
        execution_(execution),
        kept_(divide_up(count, kWordsPerItem)),
        places_(kept_.size() * kBuckets),
        edges_(kBuckets + 1),
        spare_(make_buffer<Word>(count)) {}

  WordCounts added_to(WordCounts known) {
    std::vector<FrequentWords> tables(execution_.threads);
    read(tables);
    if constexpr (!kLong) known = merged(known, tables);
    split();

    std::vector<std::size_t> old(kBuckets + 1), found(kBuckets + 1);
    for (std::size_t i = 0; i < known.size; ++i) {
      ++old[bucket_of(kLong ? text_.limb(known.ids[i]) : known.ids[i]) + 1];
    }
    std::partial_sum(old.begin(), old.end(), old.begin());
    std::vector<std::size_t> used;
    for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
      if (edges_[bucket] < edges_[bucket + 1] || old[bucket] < old[bucket + 1])
        used.push_back(bucket);
    }
    std::vector<std::size_t> distinct(kBuckets);
    parallel_for(execution_, used.size(), [&](std::size_t item, Worker& worker) {
      const std::size_t bucket = used[item];
      distinct[bucket] = reduce(bucket, worker);
      std::size_t size = 0;
      merge(bucket, distinct[bucket], known, old, worker,
            [&](std::uint64_t, std::int64_t) { ++size; });
      found[bucket + 1] = size;
    });
    std::partial_sum(found.begin(), found.end(), found.begin());

    WordCounts all(found.back());
    parallel_for(execution_, used.size(), [&](std::size_t item, Worker& worker) {
      const std::size_t bucket = used[item];
      std::size_t next = found[bucket];
      merge(bucket, distinct[bucket], known, old, worker,
            [&](std::uint64_t id, std::int64_t count) {
              all.ids[next] = id;
              all.counts[next++] = count;
            });
    });
    return all;
  }

 private:
  static std::uint64_t id(const Word& word) {
    if constexpr (kLong) return word.position;
    return word.key;
  }

  // Leaves each item's words at the front of its share of spare_, and their buckets' sizes.
  void read(std::vector<FrequentWords>& tables) {
    constexpr std::size_t kWordsPerPiece = 2048;
    parallel_for(execution_, kept_.size(), [&](std::size_t item, Worker& worker) {
      const Text text = text_;
      const std::size_t last = std::min(count_, (item + 1) * kWordsPerItem), stride = text.stride();
      Word* const words = &spare_[item * kWordsPerItem];
      std::size_t kept = 0;
      for (std::size_t first = item * kWordsPerItem; first < last; first += kWordsPerPiece) {
        const std::size_t size = std::min(kWordsPerPiece, last - first);
        Word* next = words + kept;
        text.for_each_stretch(first_ + first, first_ + first + size,
                              [&](std::uint64_t position, std::size_t count) {
                                for (; count > 0; --count, position += stride, ++next) {
                                  next->key = text.limb(position);
                                  if constexpr (kLong) next->position = position;
                                }
                              });
        if constexpr (kLong) {
          kept += size;
        } else {
          kept +=
              count_ < kWordsPerItem / 4 ? size : tables[worker.index()].absorb(words + kept, size);
        }
      }
      std::size_t* sizes = &places_[item * kBuckets];
      for (std::size_t i = 0; i < kept; ++i) ++sizes[bucket_of(words[i].key)];
      kept_[item] = kept;
    });
  }

  void split() {
    std::size_t sum = 0;
    for (std::size_t bucket = 0; bucket < kBuckets; edges_[++bucket] = sum) {
      for (std::size_t item = 0; item < kept_.size(); ++item) {
        sum += std::exchange(places_[item * kBuckets + bucket], sum);
      }
    }
    words_ = make_buffer<Word>(sum);
    parallel_for(execution_, kept_.size(), [&](std::size_t item, Worker&) {
      std::size_t* places = &places_[item * kBuckets];
      Word* const words = words_.get();
      for (const Word word : std::span(&spare_[item * kWordsPerItem], kept_[item])) {
        words[places[bucket_of(word.key)]++] = word;
      }
    });
  }

  // Sorts a bucket and moves its distinct words to its front, with their counts as spare_'s keys.
  std::size_t reduce(std::size_t bucket, Worker& worker) {
    const std::span words(words_.get() + edges_[bucket], edges_[bucket + 1] - edges_[bucket]);
    Word* const counts = spare_.get() + edges_[bucket];
    sort_words(text_, words, counts, worker);
    std::size_t distinct = 0, run = 0;
    for (std::size_t i = 0; i < words.size(); ++i) {
      bool same = i + 1 < words.size() && words[i].key == words[i + 1].key;
      if constexpr (kLong) {
        if (i % 1024 == 1023) worker.checkpoint();
        same = same && text_.common_bits(id(words[i]), id(words[i + 1]), 64) == text_.word_bits();
      }
      words[distinct] = words[i];
      counts[distinct].key = ++run;
      distinct += !same;
      run *= same;
    }
    return distinct;
  }

  template <class Emit>
  void merge(std::size_t bucket, std::size_t distinct, const WordCounts& known,
             const std::vector<std::size_t>& old, Worker& worker, Emit&& emit) const {
    const auto precedes = [&](std::uint64_t a, std::uint64_t b) {
      return kLong ? text_.id_precedes(a, b) : a < b;
    };
    std::size_t next = old[bucket];
    const std::size_t last = old[bucket + 1];
    for (std::size_t i = edges_[bucket], end = i + distinct; i < end; ++i) {
      if (kLong && i % 1024 == 1023) worker.checkpoint();
      const std::uint64_t word = id(words_[i]);
      auto count = static_cast<std::int64_t>(spare_[i].key);
      for (; next < last && precedes(known.ids[next], word); ++next)
        emit(known.ids[next], known.counts[next]);
      if (next < last && !precedes(word, known.ids[next])) count += known.counts[next++];
      emit(word, count);
    }
    for (; next < last; ++next) emit(known.ids[next], known.counts[next]);
  }

  const Text& text_;
  const std::size_t first_, count_;
  const Execution& execution_;
  std::vector<std::size_t> kept_, places_, edges_;
  Buffer<Word> spare_, words_;
};

template <class Word>
WordCounts count_batches(const Text& text, const Reserve& reserve, const Execution& execution) {
  WordCounts known;
  for (std::size_t first = 0, count; first < text.words(); first += count) {
    // Batches grow with the known words, or merging them would take quadratic time.
    count = std::min(text.words() - first, std::max(kLeastBatch, known.size));
    reserve(2 * count * sizeof(Word) + (count + known.size) * sizeof(Entry));
    Execution batch = execution.sized_for(10.0 * static_cast<double>(count));
    if (execution.poll) {
      batch.poll = [&](double) { execution.poll(double(first) / double(text.words())); };
    }
    known = Batch<Word>(text, first, count, batch).added_to(std::move(known));
    if (batch.poll) batch.poll(1);
  }
  return known;
}

}  // namespace

WordCounts count_by_sorting(const Text& text, const Reserve& reserve, const Execution& execution) {
  return text.is_long() ? count_batches<PlacedWord>(text, reserve, execution)
                        : count_batches<ShortWord>(text, reserve, execution);
}

}  // namespace spikebits
