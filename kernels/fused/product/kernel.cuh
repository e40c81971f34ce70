// Multiplies two matrices of halves, and runs a fused program on the product without storing it.
#pragma once

#include "overlap.cuh"

#if !defined(GPULUA_CPU) && __CUDA_ARCH__ == 900
#include "fused/product/pipeline.cuh"
#else
#include "fused/product/plain.cuh"
#endif

namespace gpulua {

template <class Half, bool A_DEEP, bool B_DEEP, int INPUT>
__global__ void GPULUA_PRODUCT_SHAPE __launch_bounds__(PRODUCT_THREADS, 1)
    fused_product(const __grid_constant__ ProductParameters product, Operands operands) {
  await_last_kernel();
  release_next_kernel();
  typedef ProductBlock<Half, A_DEEP, B_DEEP> Block;
  static_assert(sizeof(Block) <= PRODUCT_SHARED_BYTES);
  extern __shared__ __align__(1024) char block_bytes[];
  Block &block = *reinterpret_cast<Block *>(block_bytes);
  block.start(product);
  block.template run<INPUT>(operands, product);
}

} // namespace gpulua
