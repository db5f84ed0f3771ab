// Letters packed into one stream of bits, the first letter in the highest bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/isa.hpp"

namespace spikebits {

// 64 letters fill a whole number of limbs, whatever their width.
constexpr std::size_t kLettersPerBlock = 64;

// Packs blocks of unsigned letters, each `size` bytes, into `bits` limbs a block. Returns the OR of
// the letters: the stream is valid only if that fits in `bits`.
template <Isa>
std::uint64_t pack_blocks(const void* letters, std::size_t size, std::size_t blocks, unsigned bits,
                          std::uint64_t* stream);

}  // namespace spikebits
