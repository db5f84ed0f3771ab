#include "kernels/words/text.hpp"

#include <atomic>
#include <cstring>

namespace spikebits {

std::uint64_t pack_letters(const void* letters, std::size_t size, std::size_t count, unsigned bits,
                           std::span<std::uint64_t> stream, const Execution& execution) {
  // Small enough that the second reading of the letters comes from the cache.
  constexpr std::size_t kBlocksPerCall = 32, kBlocksPerItem = 2048;
  const auto pack = SPIKEBITS_DISPATCH(pack_blocks);
  const auto* bytes = static_cast<const unsigned char*>(letters);
  const std::size_t blocks = count / kLettersPerBlock, block_bytes = kLettersPerBlock * size;
  std::atomic<std::uint64_t> seen{0};
  const Execution sized = execution.sized_for(0.1 * static_cast<double>(count * size));
  parallel_for(sized, divide_up(blocks, kBlocksPerItem), [&](std::size_t item, Worker&) {
    const std::size_t last = std::min(blocks, (item + 1) * kBlocksPerItem);
    std::uint64_t here = 0;
    for (std::size_t block = item * kBlocksPerItem; block < last; block += kBlocksPerCall) {
      here |= pack(bytes + block * block_bytes, size, std::min(kBlocksPerCall, last - block), bits,
                   &stream[block * bits]);
    }
    seen |= here;
  });
  if (const std::size_t rest = count % kLettersPerBlock; rest != 0) {
    const auto pack_padded = [&]<class Letter>(Letter) {
      Letter padded[kLettersPerBlock] = {};
      std::memcpy(padded, bytes + blocks * block_bytes, rest * sizeof(Letter));
      return pack(padded, size, 1, bits, &stream[blocks * bits]);
    };
    seen |= size == 1   ? pack_padded(std::uint8_t{})
            : size == 2 ? pack_padded(std::uint16_t{})
            : size == 4 ? pack_padded(std::uint32_t{})
                        : pack_padded(std::uint64_t{});
  }
  stream.back() = 0;
  return seen;
}

}  // namespace spikebits
