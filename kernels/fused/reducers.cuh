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

template <class Rule, int N, class T> GPULUA_INLINE T pairwise(const T *values) {
#ifdef GPULUA_CPU
  if constexpr (N >= 64 && (N & (N - 1)) == 0) return by_halves<Rule, N>(values);
#endif
  if constexpr (N == 1)
    return values[0];
  else
    return Rule::combine(pairwise<Rule, N / 2>(values), pairwise<Rule, N - N / 2>(values + N / 2));
}

// For reducers whose state is simply a partial result.
template <class Rule, class T, class Output> struct Plain {
  typedef T Partial;
  typedef T State;
  static T identity() { return Rule::blank(); }
  template <int N> static GPULUA_INLINE T absorb(T state, const T *partials) {
    return Rule::combine(state, pairwise<Rule, N>(partials));
  }
  static T merge(T a, T b) { return Rule::combine(a, b); }
  static Output finish(T state, double) { return cast<Output>(state); }
};

// A short axis, reduced by one thread.
template <class Reducer, int N, class Element>
GPULUA_INLINE auto reduce_few(const Element (&elements)[N], double scale) {
  typename Reducer::Partial partials[N];
  GPULUA_UNROLL
  for (int k = 0; k < N; k++) partials[k] = Reducer::lift(elements[k], k);
  return Reducer::finish(Reducer::template absorb<N>(Reducer::identity(), partials), scale);
}

// ---- Sums. `scale` is the divisor for an Output made of doubles, and its reciprocal otherwise.

template <class Output> double divide(double sum, double scale) {
  return is_same<Output, double> || is_same<Output, complex128> ? sum / scale : sum * scale;
}

template <class Element, class Narrow> struct Adding {
  typedef Narrow Partial;
  static Partial lift(Element x, Index) { return Partial(x); }
  static Partial blank() { return Partial(0); }
  template <class T> static T combine(T a, T b) { return a + b; }
};

// A double together with what rounding has dropped from it.
struct Compensated {
  double sum, error;

  Compensated operator+(Compensated other) const {
    double both = sum + other.sum, taken = both - sum;
    return {both, error + other.error + ((sum - (both - taken)) + (other.sum - taken))};
  }
  // Past an infinity the error term is NaN, and means nothing.
  double total() const { return error == error ? sum + error : sum; }
};

// Integers wrap, unless the result is a float.
template <class Element, class Output, bool MEAN>
struct Summing
    : Adding<Element, typename Choice<sizeof(Element) <= 2, int,
                                      typename Choice<MEAN, double, uint64>::Type>::Type> {
  typedef typename Choice<MEAN, double, uint64>::Type State;
  static State identity() { return 0; }
  template <int N, class T> static GPULUA_INLINE State absorb(State state, const T *partials) {
    return state + State(pairwise<Summing, N>(partials));
  }
  static State merge(State a, State b) { return a + b; }
  static Output finish(State sum, double scale) {
    return MEAN ? cast<Output>(sum / scale) : cast<Output>(sum);
  }
};

// Floats are added in float only a handful at a time, so that wide additions stay rare on GPUs with
// slow doubles. A handful that overflows is added again.
template <class Output, bool MEAN> struct Summing<float, Output, MEAN> : Adding<float, float> {
  typedef double State;
  static double identity() { return 0; }
  template <int N> static GPULUA_INLINE double absorb(double state, const float *partials) {
    float sum = pairwise<Summing, N>(partials);
    if (N == 1 || op_isfinite(sum)) return state + sum;
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) state += partials[k];
    return state;
  }
  static double merge(double a, double b) { return a + b; }
  static double total(double sum, double scale) { return MEAN ? divide<Output>(sum, scale) : sum; }
  static Output finish(double sum, double scale) { return cast<Output>(total(sum, scale)); }
};

// A second sum, scaled down, serves where the first overflows.
template <class Output, bool MEAN> struct Summing<double, Output, MEAN> : Adding<double, double> {
  struct State {
    Compensated exact;
    double shrunk;
  };
  static State identity() { return {{0, 0}, 0}; }
  template <int N> static GPULUA_INLINE State absorb(State state, const double *partials) {
    double sum = pairwise<Summing, N>(partials), shrunk = sum * 0x1p-64;
    if (N > 1 && !op_isfinite(sum)) {
      shrunk = 0;
      GPULUA_UNROLL
      for (int k = 0; k < N; k++) shrunk += partials[k] * 0x1p-64;
    }
    return merge(state, {{sum, 0}, shrunk});
  }
  static State merge(State a, State b) { return {a.exact + b.exact, a.shrunk + b.shrunk}; }
  static double total(State state, double scale) {
    bool fits = op_isfinite(state.exact.sum);
    double sum = fits ? state.exact.total() : state.shrunk;
    return (MEAN ? divide<Output>(sum, scale) : sum) * (fits ? 1 : 0x1p64);
  }
  static Output finish(State state, double scale) { return cast<Output>(total(state, scale)); }
};

template <class T, class Output, bool MEAN>
struct Summing<Complex<T>, Output, MEAN> : Adding<Complex<T>, Complex<T>> {
  typedef Summing<T, Output, MEAN> Real;
  struct State {
    typename Real::State re, im;
  };
  static State identity() { return {Real::identity(), Real::identity()}; }
  template <int N> static GPULUA_INLINE State absorb(State state, const Complex<T> *partials) {
    T re[N], im[N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) re[k] = partials[k].re, im[k] = partials[k].im;
    return {Real::template absorb<N>(state.re, re), Real::template absorb<N>(state.im, im)};
  }
  static State merge(State a, State b) {
    return {Real::merge(a.re, b.re), Real::merge(a.im, b.im)};
  }
  static Output finish(State state, double scale) {
    return cast<Output>(complex128(Real::total(state.re, scale), Real::total(state.im, scale)));
  }
};

template <class Element, class Output> using Sum = Summing<Element, Output, false>;
template <class Element, class Output> using Mean = Summing<Element, Output, true>;

// The sum of a short axis of floats, for an inner loop: in their own type, and with no branch.
template <class Element, class Output>
struct ShortSum : Plain<ShortSum<Element, Output>, Element, Output> {
  static Element lift(Element x, Index) { return x; }
  static Element blank() { return Element(0); }
  static Element combine(Element a, Element b) { return a + b; }
};

// ---- Sums of squares. A handful whose squares leave the safe range is squared again.

template <class Element, class Output, bool ROOT> struct Squaring;

template <class Output, bool ROOT> struct Squaring<float, Output, ROOT> : Adding<float, float> {
  typedef double State;
  static double identity() { return 0; }
  template <int N> static GPULUA_INLINE double absorb(double state, const float *partials) {
    float squares[N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) squares[k] = partials[k] * partials[k];
    float sum = pairwise<Squaring, N>(squares);
    if (sum > 0x1p-90f && sum < 0x1p127f) return state + sum;
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) state += double(partials[k]) * partials[k];
    return state;
  }
  static double merge(double a, double b) { return a + b; }
  static Output finish(double sum, double scale) {
    double mean = divide<Output>(sum, scale);
    return cast<Output>(ROOT ? op_sqrt(mean) : mean);
  }
};

// Blue's method: large and small values are scaled, and have sums of their own.
template <class Output, bool ROOT> struct Squaring<double, Output, ROOT> : Adding<double, double> {
  static constexpr double UP = 0x1p600, DOWN = 0x1p-600;
  struct State {
    Compensated middle;
    double large, small;
  };
  static State identity() { return {{0, 0}, 0, 0}; }
  template <int N> static GPULUA_INLINE double add_squares(const double *partials, double factor) {
    double squares[N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) squares[k] = op_square(partials[k] * factor);
    return pairwise<Squaring, N>(squares);
  }
  template <int N> static GPULUA_INLINE State absorb(State state, const double *partials) {
    double sum = add_squares<N>(partials, 1);
    if (sum > 0x1p-900 && sum < 0x1p900) return merge(state, {{sum, 0}, 0, 0});
    double scaled = add_squares<N>(partials, sum < 1 ? UP : DOWN);
    return merge(state, {{0, 0}, sum < 1 ? 0 : scaled, sum < 1 ? scaled : 0});
  }
  static State merge(State a, State b) {
    return {a.middle + b.middle, a.large + b.large, a.small + b.small};
  }
  static Output finish(State state, double scale) {
    double middle = state.middle.total();
    double unit = state.large != 0 ? UP : middle != 0 ? 1 : DOWN;
    double sum = state.large != 0 ? state.large + middle * DOWN * DOWN
                 : middle != 0    ? middle + state.small * DOWN * DOWN
                                  : state.small;
    double mean = divide<Output>(sum, scale);
    return cast<Output>((ROOT ? op_sqrt(mean) : mean * unit) * unit);
  }
};

template <class T, class Output, bool ROOT>
struct Squaring<Complex<T>, Output, ROOT> : Squaring<T, Output, ROOT> {
  typedef Squaring<T, Output, ROOT> Real;
  typedef Complex<T> Partial;
  static Partial lift(Partial z, Index) { return z; }
  static Partial blank() { return Partial(0); }
  template <int N>
  static GPULUA_INLINE auto absorb(typename Real::State state, const Partial *partials) {
    T parts[2 * N];
    GPULUA_UNROLL
    for (int k = 0; k < N; k++) parts[2 * k] = partials[k].re, parts[2 * k + 1] = partials[k].im;
    return Real::template absorb<2 * N>(state, parts);
  }
};

template <class Element, class Output> using MeanSquare = Squaring<Element, Output, false>;
template <class Element, class Output> using RootMeanSquare = Squaring<Element, Output, true>;

// ---- Products

template <class Element, class Output, class Factor>
struct PlainProduct : Plain<PlainProduct<Element, Output, Factor>, Factor, Output> {
  static Factor lift(Element x, Index) { return Factor(x); }
  static Factor blank() { return Factor(1); }
  static Factor combine(Factor a, Factor b) { return a * b; }
};

template <class Float> struct Scaled {
  Float fraction;
  int64 exponent;
};

// Exponents are kept apart, so that only the result can overflow or underflow.
template <class Float, class Output> struct FloatProduct {
  typedef Scaled<Float> Partial;
  typedef Scaled<Float> State;
  static State lift(Float x, Index) {
    int exponent = 0;
    Float fraction = ::frexp(x, &exponent);
    return {fraction, exponent};
  }
  static State blank() { return {1, 0}; }
  static State identity() { return {1, 0}; }
  static State combine(State a, State b) {
    return {a.fraction * b.fraction, a.exponent + b.exponent};
  }
  static State merge(State a, State b) {
    State product = lift(a.fraction * b.fraction, 0);
    return {product.fraction, product.exponent + a.exponent + b.exponent};
  }
  template <int N> static GPULUA_INLINE State absorb(State state, const Partial *partials) {
    return merge(state, pairwise<FloatProduct, N>(partials));
  }
  static Output finish(State state, double) {
    return cast<Output>(::ldexp(state.fraction, int(op_clip<int64>(state.exponent, -4096, 4096))));
  }
};

template <class Element, class Output>
using Product = typename Choice<
    is_same<Element, float> || is_same<Element, double>, FloatProduct<Element, Output>,
    PlainProduct<Element, Output,
                 typename Choice<is_complex<Element>, Element, uint64>::Type>>::Type;

// ---- Extremes and truth

template <class Element, class Output, bool GREATEST>
struct Extreme : Plain<Extreme<Element, Output, GREATEST>, Element, Output> {
  static Element lift(Element x, Index) { return x; }
  static Element blank() {
    return GREATEST ? Traits<Element>::lowest() : Traits<Element>::highest();
  }
  static Element combine(Element a, Element b) {
#if !defined(GPULUA_CPU) && __CUDA_ARCH__ >= 800
    if constexpr (is_same<Element, float> && GREATEST)
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    else if constexpr (is_same<Element, float>)
      asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    else
#endif
      a = GREATEST ? op_maximum(a, b) : op_minimum(a, b);
    return a;
  }
};
template <class Element, class Output> using Minimum = Extreme<Element, Output, false>;
template <class Element, class Output> using Maximum = Extreme<Element, Output, true>;

template <class Element, bool EVERY> struct Truth : Plain<Truth<Element, EVERY>, int, bool> {
  static int lift(Element x, Index) { return x != Element(0); }
  static int blank() { return EVERY; }
  static int combine(int a, int b) { return EVERY ? a & b : a | b; }
};
template <class Element, class> using Any = Truth<Element, false>;
template <class Element, class> using All = Truth<Element, true>;

template <class Element> struct Candidate {
  Element value;
  Index position;
};

// The first NaN wins, else the first of the extreme values.
template <class Element, bool GREATEST>
struct Position : Plain<Position<Element, GREATEST>, Candidate<Element>, int64> {
  typedef Candidate<Element> Best;
  static Best lift(Element x, Index position) { return {x, position}; }
  static Best blank() { return {Extreme<Element, Element, GREATEST>::blank(), ~Index(0)}; }
  static bool beats(Element a, Element b) { return b == b && !(GREATEST ? a <= b : a >= b); }
  static Best combine(Best a, Best b) {
    bool takes_b = b.position < a.position ? !beats(a.value, b.value) : beats(b.value, a.value);
    return takes_b ? b : a;
  }
  static int64 finish(Best best, double) { return int64(best.position) + 1; }
};
template <class Element, class> using ArgMin = Position<Element, false>;
template <class Element, class> using ArgMax = Position<Element, true>;

} // namespace gpulua::reducing
