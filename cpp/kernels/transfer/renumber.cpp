#include "kernels/transfer/renumber.hpp"

#include <algorithm>
#include <utility>

namespace spikebits::transfer {
namespace {

constexpr std::size_t kCodesPerCheckpoint = 1 << 16;

// Numbers codes in order of arrival, by open addressing.
template <class Code>
class Numbering {
 public:
  struct Entry {
    Code code;
    std::uint32_t number = kFree;
  };

  std::uint32_t number(Code code) {
    const std::uint32_t found = slot(code).number;
    return found != kFree ? found : insert(code);
  }

  std::vector<Entry> entries() && {
    std::erase_if(slots_, [](const Entry& entry) { return entry.number == kFree; });
    return std::move(slots_);
  }

 private:
  static constexpr std::uint32_t kFree = -1;

  Entry& slot(Code code) {
    std::size_t index = static_cast<std::uint64_t>(code) * 0x9e3779b97f4a7c15 >> (64 - bits_);
    while (slots_[index].code != code && slots_[index].number != kFree) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return slots_[index];
  }

  std::uint32_t insert(Code code) {
    if (size_ >= slots_.size() / 2) {
      for (const Entry& entry : std::exchange(slots_, std::vector<Entry>(1ull << ++bits_))) {
        if (entry.number != kFree) slot(entry.code) = entry;
      }
    }
    slot(code) = {code, size_};
    return size_++;
  }

  unsigned bits_ = 14;
  std::uint32_t size_ = 0;
  std::vector<Entry> slots_ = std::vector<Entry>(1ull << bits_);
};

}  // namespace

template <class Code>
std::vector<Code> renumber(std::span<const Code> codes, std::span<std::uint32_t> places,
                           const Execution& execution) {
  std::vector<Code> seen;
  parallel_for(execution.sized_for(0), 1, [&](std::size_t, Worker& worker) {
    Numbering<Code> numbering;
    for (std::size_t index = 0; index < codes.size(); ++index) {
      if (index % kCodesPerCheckpoint == 0) worker.checkpoint();
      places[index] = numbering.number(codes[index]);
    }
    auto entries = std::move(numbering).entries();
    std::ranges::sort(entries, {}, &Numbering<Code>::Entry::code);
    std::vector<std::uint32_t> place_of(entries.size());
    for (const auto& entry : entries) {
      place_of[entry.number] = static_cast<std::uint32_t>(seen.size());
      seen.push_back(entry.code);
    }
    for (std::uint32_t& place : places) place = place_of[place];
  });
  return seen;
}

template std::vector<std::uint32_t> renumber(std::span<const std::uint32_t>,
                                             std::span<std::uint32_t>, const Execution&);
template std::vector<std::uint64_t> renumber(std::span<const std::uint64_t>,
                                             std::span<std::uint32_t>, const Execution&);

}  // namespace spikebits::transfer
