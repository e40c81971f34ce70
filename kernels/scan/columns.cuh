// Scans along any axis, with no barrier: each thread walks one chunk of one line, and neighbouring
// threads take neighbouring lines. Lines of several chunks take two launches, the first of which
// only writes each chunk's total; the host scans those in between.
#pragma once

#include "scan/operators.cuh"
#include "scan/parameters.h"

namespace gpulua {

template <class Operator>
__global__ void __launch_bounds__(SCAN_THREADS)
    scan_columns(Source source, ColumnScanParameters p) {
  await_last_kernel();
  constexpr int BATCH = 8; // loads in flight
  int64 thread = int64(blockIdx.x) * SCAN_THREADS + threadIdx.x;
  if (thread >= p.threads) return;
  int64 column = thread % p.inner, chunk = thread / p.inner % p.chunks;
  int64 outer = thread / p.inner / p.chunks, remaining = p.length - chunk * SCAN_CHUNK;
  int64 first = (outer * p.length + chunk * SCAN_CHUNK) * p.inner + column;
  int steps = remaining < SCAN_CHUNK ? int(remaining) : SCAN_CHUNK;

  Stored *out = static_cast<Stored *>(p.out);
  Total *totals = static_cast<Total *>(p.totals), total = Operator::identity();
  Total carry = out && chunk ? totals[thread - p.inner] : Operator::identity();
  for (; steps > 0; steps -= BATCH, first += BATCH * p.inner) {
    Source::Value values[BATCH] = {};
#pragma unroll
    for (int i = 0; i < BATCH; i++)
      if (i < steps) values[i] = source.at(Source::Index(first + i * p.inner));
#pragma unroll
    for (int i = 0; i < BATCH; i++) {
      if (i < steps) total = Operator::join(total, Operator::lift(cast<Total>(values[i])));
      if (i < steps && out)
        out[first + i * p.inner] = cast<Stored>(Operator::lower(Operator::join(carry, total)));
    }
  }
  if (!out) totals[thread] = total;
}

} // namespace gpulua
