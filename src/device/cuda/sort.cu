// Each instantiation of CUB's sort takes seconds to compile, so there are few: ops/ maps other
// dtypes to unsigned keys, and has its own sort for rows that 32-bit offsets cannot cover.
#include <cub/device/device_radix_sort.cuh>

#include "device/cuda/cub_sort.h"

namespace {

template <class Key>
cudaError_t sort_keys(const Sort *sort, void *scratch, size_t &bytes, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortKeys(scratch, bytes, static_cast<const Key *>(sort->keys),
                                        static_cast<Key *>(sort->sorted_keys), int(sort->count), 0,
                                        sort->key_bits, stream);
}

template <class Key>
cudaError_t sort_pairs(const Sort *sort, void *scratch, size_t &bytes, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortPairs(
      scratch, bytes, static_cast<const Key *>(sort->keys), static_cast<Key *>(sort->sorted_keys),
      sort->values, sort->sorted_values, int(sort->count), 0, sort->key_bits, stream);
}

} // namespace

int cub_sort(const Sort *sort, void *scratch, size_t *bytes, void *custream) {
  auto stream = static_cast<cudaStream_t>(custream);
  if (sort->count > INT32_MAX) return cudaErrorInvalidValue;
  cudaGetLastError(); // CUB would report an earlier call's failure as its own
  switch (sort->dtype) {
  case UINT32:
    return (sort->has_values ? sort_pairs<uint32_t> : sort_keys<uint32_t>)(sort, scratch, *bytes,
                                                                           stream);
  case UINT64:
    return (sort->has_values ? sort_pairs<uint64_t> : sort_keys<uint64_t>)(sort, scratch, *bytes,
                                                                           stream);
  case FLOAT32:
    return sort->has_values ? cudaErrorInvalidValue
                            : sort_keys<float>(sort, scratch, *bytes, stream);
  case FLOAT64:
    return sort->has_values ? cudaErrorInvalidValue
                            : sort_keys<double>(sort, scratch, *bytes, stream);
  default: return cudaErrorInvalidValue;
  }
}
