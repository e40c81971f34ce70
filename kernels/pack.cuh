// Neighbouring elements that move together, in as few accesses as the widest allows.
#pragma once

namespace gpulua {

template <class T, int N> struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Pack {
  T items[N];
};

} // namespace gpulua
