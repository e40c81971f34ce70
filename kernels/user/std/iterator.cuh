// The parts of <iterator> that kernels use.
#pragma once

#include "user/std/type_traits.cuh"

namespace std {
struct input_iterator_tag {};
struct output_iterator_tag {};
struct forward_iterator_tag : input_iterator_tag {};
struct bidirectional_iterator_tag : forward_iterator_tag {};
struct random_access_iterator_tag : bidirectional_iterator_tag {};

template <class I, class = void> struct iterator_traits {};
template <class I> struct iterator_traits<I, void_t<typename I::iterator_category>> {
  using value_type = typename I::value_type;
  using difference_type = typename I::difference_type;
  using pointer = typename I::pointer;
  using reference = typename I::reference;
  using iterator_category = typename I::iterator_category;
};
template <class T> struct iterator_traits<T *> {
  using value_type = remove_cv_t<T>;
  using difference_type = long;
  using pointer = T *;
  using reference = T &;
  using iterator_category = random_access_iterator_tag;
};
} // namespace std
