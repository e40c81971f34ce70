// What each reduction does with its elements. A thread lifts a handful of them to Partial values,
// combines those pairwise, and absorbs the outcome into a State, which may be wider; threads merge
// their states, and the last is finished as an Output.
#pragma once

#include "fused/parameters.h"

namespace gpulua {

typedef Traits<Result>::Wide Element;

template <bool FIRST, class A, class B> struct Choice { typedef A Type; };
template <class A, class B> struct Choice<false, A, B> { typedef B Type; };

// For reducers whose state is simply a partial result.
template <class Rule, class T> struct Plain {
  typedef T Partial;
  typedef T State;
  static State absorb(State state, Partial partial) { return Rule::combine(state, partial); }
  static State merge(State a, State b) { return Rule::combine(a, b); }
  static Output finish(State state, const ReduceParameters &) { return cast<Output>(state); }
};

// A double together with what rounding has dropped from it.
struct Compensated {
  double sum, error;
};

inline Compensated operator+(Compensated a, Compensated b) {
  double sum = a.sum + b.sum, taken = sum - a.sum;
  return {sum, a.error + b.error + ((a.sum - (sum - taken)) + (b.sum - taken))};
}

template <class State, class Partial> State widen_sum(Partial partial) { return {State(partial)}; }
template <> inline Compensated widen_sum<Compensated, double>(double sum) { return {sum, 0}; }

template <class T> Output finish_sum(T sum, const ReduceParameters &parameters) {
  if constexpr (is_same<T, Compensated>) {
    // Past an infinity the error term is NaN, and means nothing.
    return finish_sum(sum.error == sum.error ? sum.sum + sum.error : sum.sum, parameters);
  } else if constexpr (is_complex<T>) {
    return cast<Output>(T(sum.re / parameters.divisor, sum.im / parameters.divisor));
  } else if constexpr (Traits<T>::is_float) {
    if (parameters.divisor != 1) sum /= parameters.divisor;
    return cast<Output>(parameters.root ? op_sqrt(sum) : sum);
  } else {
    return cast<Output>(sum);
  }
}

// Floats are added in float only a handful at a time, so that wide additions stay rare on GPUs with
// slow doubles. Integers wrap, unless the result is a float.
struct Sum {
  static constexpr bool exact = !Traits<Output>::is_float, small = sizeof(Element) <= 2;
  typedef Choice<is_complex<Element>, complex128, Choice<exact, uint64, double>::Type>::Type Wide;
  typedef Choice<Traits<Element>::is_float, Element, Choice<small, int, Wide>::Type>::Type Partial;
  typedef Choice<is_same<Partial, double>, Compensated, Wide>::Type State;

  static Partial lift(Element x, Index) { return Partial(x); }
  static Partial combine(Partial a, Partial b) { return a + b; }
  static State identity() { return {}; }
  static State absorb(State state, Partial partial) { return state + widen_sum<State>(partial); }
  static State merge(State a, State b) { return a + b; }
  static Output finish(State state, const ReduceParameters &parameters) {
    return finish_sum(state, parameters);
  }
};

typedef Choice<Traits<Element>::is_float, Element, uint64>::Type Factor;

struct Product : Plain<Product, Factor> {
  static Factor lift(Element x, Index) { return Factor(x); }
  static Factor combine(Factor a, Factor b) { return a * b; }
  static Factor identity() { return 1; }
};

// The host never asks for the extremes of complex numbers, but this text must still compile.
typedef Choice<is_complex<Element>, float, Element>::Type Ordered;

template <bool GREATEST> struct Extreme : Plain<Extreme<GREATEST>, Ordered> {
  static Ordered lift(Ordered x, Index) { return x; }
  static Ordered combine(Ordered a, Ordered b) {
    return GREATEST ? op_maximum(a, b) : op_minimum(a, b);
  }
  static Ordered identity() {
    return GREATEST ? Traits<Ordered>::lowest() : Traits<Ordered>::highest();
  }
};
typedef Extreme<false> Minimum;
typedef Extreme<true> Maximum;

template <bool EVERY> struct Truth : Plain<Truth<EVERY>, int> {
  static int lift(Element x, Index) { return x != 0; }
  static int combine(int a, int b) { return EVERY ? a & b : a | b; }
  static int identity() { return EVERY; }
};
typedef Truth<false> Any;
typedef Truth<true> All;

struct Candidate {
  Ordered value;
  Index position;
};

// The first NaN wins, else the first of the extreme values.
template <bool GREATEST> struct Position : Plain<Position<GREATEST>, Candidate> {
  static Candidate lift(Ordered x, Index position) { return {x, position}; }
  static bool beats(Ordered a, Ordered b) { return b == b && !(GREATEST ? a <= b : a >= b); }
  static Candidate combine(Candidate a, Candidate b) {
    bool takes_b = b.position < a.position ? !beats(a.value, b.value) : beats(b.value, a.value);
    return takes_b ? b : a;
  }
  static Candidate identity() { return {Extreme<GREATEST>::identity(), ~Index(0)}; }
  static Output finish(Candidate best, const ReduceParameters &) {
    return cast<Output>(int64(best.position) + 1);
  }
};
typedef Position<false> ArgMin;
typedef Position<true> ArgMax;

} // namespace gpulua
