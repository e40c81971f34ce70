// <array>, <tuple> and the rest of <utility>, from libcu++.
#pragma once

#include <cuda/std/array>
#include <cuda/std/tuple>
#include <cuda/std/utility>

namespace std {
using cuda::std::array, cuda::std::pair, cuda::std::make_pair, cuda::std::get, cuda::std::tie;
using cuda::std::integer_sequence, cuda::std::make_integer_sequence, cuda::std::index_sequence;
using cuda::std::make_index_sequence, cuda::std::tuple, cuda::std::make_tuple;
} // namespace std
