// Large uninitialised arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace spikebits {

template <class T>
using Buffer = std::unique_ptr<T[]>;

template <class T>
Buffer<T> make_buffer(std::size_t count) {
  Buffer<T> buffer(new T[count]);
#ifdef MADV_HUGEPAGE
  // Faulting in small pages would cost as much as the sort that fills them.
  constexpr std::uintptr_t kHugePage = 1 << 21;
  const auto address = reinterpret_cast<std::uintptr_t>(buffer.get());
  const std::uintptr_t first = (address + kHugePage - 1) / kHugePage * kHugePage;
  const std::uintptr_t last = (address + count * sizeof(T)) / kHugePage * kHugePage;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_HUGEPAGE);
#endif
  return buffer;
}

}  // namespace spikebits
