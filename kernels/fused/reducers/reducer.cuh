// What each reduction does with its elements. A thread lifts a handful of them to Partial values
// and absorbs those into a State, which may be wider; threads merge their states, and the last is
// finished as an Output. A blank Partial changes nothing. Merging gives the same in either order.
#pragma once

// Apart, since the kernels of other operations may follow, with names of their own.
namespace gpulua::reducing {

template <bool FIRST, class A, class B> struct Choice { typedef A Type; };
template <class A, class B> struct Choice<false, A, B> { typedef B Type; };

#ifdef GPULUA_CPU
// Pairs each value with one in the other half, which the host's compiler can vectorise.
template <class Rule, int N, class T> T by_halves(const T *values) {
  T halved[N / 2];
  for (int k = 0; k < N / 2; k++) halved[k] = Rule::combine(values[k], values[k + N / 2]);
  if constexpr (N == 2)
    return halved[0];
  else
    return by_halves<Rule, N / 2>(halved);
}
#endif

// With IN_ORDER, `combine` gets the earlier values first. Fours make fewer functions to compile.
template <class Rule, int N, bool IN_ORDER = false, class T>
GPULUA_INLINE T pairwise(const T *values) {
#ifdef GPULUA_CPU
  if constexpr (!IN_ORDER && N >= 64 && (N & (N - 1)) == 0) return by_halves<Rule, N>(values);
#endif
  if constexpr (N == 1)
    return values[0];
  else if constexpr (N == 4)
    return Rule::combine(Rule::combine(values[0], values[1]), Rule::combine(values[2], values[3]));
  else if constexpr (N == 16)
    return Rule::combine(
        Rule::combine(pairwise<Rule, 4>(values), pairwise<Rule, 4>(values + 4)),
        Rule::combine(pairwise<Rule, 4>(values + 8), pairwise<Rule, 4>(values + 12)));
  else
    return Rule::combine(pairwise<Rule, N / 2, IN_ORDER>(values),
                         pairwise<Rule, N - N / 2, IN_ORDER>(values + N / 2));
}

// For reducers whose state is simply a partial result.
template <class Rule, class T, class Output> struct Plain {
  typedef T Partial;
  typedef T State;
  static constexpr T identity() { return Rule::blank(); }
  template <int N> static GPULUA_INLINE T absorb(T state, const T *partials) {
    return Rule::combine(state, pairwise<Rule, N>(partials));
  }
  static T merge(T a, T b) { return Rule::combine(a, b); }
  static Output finish(T state, double) { return GPULUA_CAST<Output>(state); }
};

// A short axis, reduced by one thread.
template <class Reducer, int N, class Element>
GPULUA_INLINE auto reduce_few(const Element (&elements)[N], double scale) {
  typename Reducer::Partial partials[N];
  GPULUA_UNROLL
  for (int k = 0; k < N; k++) partials[k] = Reducer::lift(elements[k], k);
  return Reducer::finish(Reducer::template absorb<N>(Reducer::identity(), partials), scale);
}

} // namespace gpulua::reducing
