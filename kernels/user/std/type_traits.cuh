// The parts of <type_traits> that kernels use.
#pragma once

#include "user/describe.cuh"

namespace gpulua {
template <class T> struct Is { using type = T; };
template <class T, class... Others> constexpr bool AMONG = (Same<T, Others>::value || ...);

// The type in `To` at the place where T is in `From`.
template <class T, class From, class To> struct Counterpart : Is<T> {};
template <class T, class F, class... From, class G, class... To>
struct Counterpart<T, void(F, From...), void(G, To...)>
    : Counterpart<T, void(From...), void(To...)> {};
template <class T, class... From, class G, class... To>
struct Counterpart<T, void(T, From...), void(G, To...)> : Is<G> {};
using SignedTypes = void(char, signed char, short, int, long, long long);
using UnsignedTypes = void(unsigned char, unsigned char, unsigned short, unsigned, unsigned long,
                           unsigned long long);
using PlainlySignedTypes = void(signed char, signed char, short, int, long, long long);

// void has no reference.
template <class T, class = T> struct Reference : Is<T> {};
template <class T>
struct Reference<T, typename decltype(void(Is<T &>()), Is<T>())::type> : Is<T &> {};

template <class To> __device__ void accept(To);
} // namespace gpulua

namespace std {
template <class T, T Value> struct integral_constant {
  static constexpr T value = Value;
  using value_type = T;
  using type = integral_constant;
  __device__ constexpr operator T() const { return Value; }
  __device__ constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;
template <class T> __device__ T &&declval();

template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> : gpulua::Is<T> {};
template <bool If, class T = void> using enable_if_t = typename enable_if<If, T>::type;
template <bool, class T, class F> struct conditional : gpulua::Is<T> {};
template <class T, class F> struct conditional<false, T, F> : gpulua::Is<F> {};
template <bool If, class T, class F> using conditional_t = typename conditional<If, T, F>::type;

#define GPULUA_TRANSFORM(name, ...)                                                                \
  template <class T> struct name : gpulua::Is<__VA_ARGS__> {};                                     \
  template <class T> using name##_t = typename name<T>::type;
GPULUA_TRANSFORM(remove_const, T)
template <class T> struct remove_const<const T> : gpulua::Is<T> {};
GPULUA_TRANSFORM(remove_volatile, T)
template <class T> struct remove_volatile<volatile T> : gpulua::Is<T> {};
GPULUA_TRANSFORM(remove_cv, remove_const_t<remove_volatile_t<T>>)
GPULUA_TRANSFORM(remove_reference, T)
template <class T> struct remove_reference<T &> : gpulua::Is<T> {};
template <class T> struct remove_reference<T &&> : gpulua::Is<T> {};
GPULUA_TRANSFORM(remove_cvref, remove_cv_t<remove_reference_t<T>>)
GPULUA_TRANSFORM(remove_pointer, T)
template <class T> struct remove_pointer<T *> : gpulua::Is<T> {};
template <class T> struct remove_pointer<T *const> : gpulua::Is<T> {};
GPULUA_TRANSFORM(remove_extent, T)
template <class T, gpulua::Size N> struct remove_extent<T[N]> : gpulua::Is<T> {};
GPULUA_TRANSFORM(decay, remove_cvref_t<T>)
template <class T, gpulua::Size N> struct decay<T[N]> : gpulua::Is<T *> {};
template <class T, gpulua::Size N> struct decay<T (&)[N]> : gpulua::Is<T *> {};
GPULUA_TRANSFORM(add_const, const T)
GPULUA_TRANSFORM(add_volatile, volatile T)
GPULUA_TRANSFORM(add_cv, const volatile T)
GPULUA_TRANSFORM(add_pointer, remove_reference_t<T> *)
GPULUA_TRANSFORM(add_lvalue_reference, typename gpulua::Reference<T>::type)
GPULUA_TRANSFORM(underlying_type, __underlying_type(T))
GPULUA_TRANSFORM(make_unsigned,
                 typename gpulua::Counterpart<T, gpulua::SignedTypes, gpulua::UnsignedTypes>::type)
template <class T> struct make_unsigned<const T> : gpulua::Is<const make_unsigned_t<T>> {};
GPULUA_TRANSFORM(make_signed,
                 typename gpulua::Counterpart<make_unsigned_t<T>, gpulua::UnsignedTypes,
                                              gpulua::PlainlySignedTypes>::type)
template <class T> struct make_signed<const T> : gpulua::Is<const make_signed_t<T>> {};
#undef GPULUA_TRANSFORM

template <class T, class... Rest> struct common_type : decay<T> {};
template <class A, class B, class... Rest>
struct common_type<A, B, Rest...>
    : common_type<decltype(false ? declval<A>() : declval<B>()), Rest...> {};
template <class... T> using common_type_t = typename common_type<T...>::type;

#define GPULUA_PROPERTY(name, ...)                                                                 \
  template <class T> struct name : bool_constant<(__VA_ARGS__)> {};                                \
  template <class T> constexpr bool name##_v = name<T>::value;
GPULUA_PROPERTY(is_void, gpulua::AMONG<remove_cv_t<T>, void>)
GPULUA_PROPERTY(is_floating_point, gpulua::AMONG<remove_cv_t<T>, float, double, long double>)
GPULUA_PROPERTY(is_unsigned, gpulua::AMONG<remove_cv_t<T>, bool, unsigned char, unsigned short,
                                           unsigned, unsigned long, unsigned long long> ||
                                 (gpulua::AMONG<remove_cv_t<T>, char> && char(-1) > 0))
GPULUA_PROPERTY(is_integral,
                is_unsigned_v<T> ||
                    gpulua::AMONG<remove_cv_t<T>, char, signed char, short, int, long, long long>)
GPULUA_PROPERTY(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
GPULUA_PROPERTY(is_signed, is_arithmetic_v<T> && !is_unsigned_v<T>)
GPULUA_PROPERTY(is_const, gpulua::IsConst<T>::value)
GPULUA_PROPERTY(is_pointer, !gpulua::AMONG<remove_pointer_t<remove_cv_t<T>>, remove_cv_t<T>>)
GPULUA_PROPERTY(is_reference, !gpulua::AMONG<remove_reference_t<T>, T>)
GPULUA_PROPERTY(is_array, !gpulua::AMONG<remove_extent_t<T>, T>)
GPULUA_PROPERTY(is_class, __is_class(T))
GPULUA_PROPERTY(is_enum, __is_enum(T))
GPULUA_PROPERTY(is_empty, __is_empty(T))
GPULUA_PROPERTY(is_standard_layout, __is_standard_layout(T))
GPULUA_PROPERTY(is_trivially_copyable, __is_trivially_copyable(T))
#undef GPULUA_PROPERTY

template <class A, class B> struct is_same : bool_constant<gpulua::AMONG<A, B>> {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <class A, class B> struct is_base_of : bool_constant<__is_base_of(A, B)> {};
template <class A, class B> constexpr bool is_base_of_v = is_base_of<A, B>::value;
template <class From, class To, class = void> struct is_convertible : false_type {};
template <class From, class To>
struct is_convertible<From, To, decltype(gpulua::accept<To>(declval<From>()))> : true_type {};
template <class A, class B> constexpr bool is_convertible_v = is_convertible<A, B>::value;
} // namespace std
