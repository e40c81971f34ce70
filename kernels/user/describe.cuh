// Has the compiler write down the types of a module's kernels and variables, as text in a device
// variable. src/compile/source.c appends the uses, and src/compile/signature.h gives the grammar.
#pragma once

#include "user/span.cuh"

// Before NVRTC 12.2, __PRETTY_FUNCTION__ is not a constant.
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 2
#define GPULUA_LACKS_TYPE_NAMES
struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;
#endif

namespace gpulua {

// Measures the text if it has nowhere to put it.
struct Writer {
  static constexpr int MAX_STRUCTS = 128;
  char *text = nullptr;
  int length = 0, struct_count = 0;
  const char *structs[MAX_STRUCTS] = {}; // those already written for this root

  __device__ constexpr void put(char letter) {
    if (text) text[length] = letter;
    length++;
  }
  __device__ constexpr void number(unsigned long long value) {
    unsigned long long unit = 1;
    while (value / unit >= 10) unit *= 10;
    for (; unit; unit /= 10) put(char('0' + value / unit % 10));
    put(' ');
  }
  __device__ constexpr void name(const char *word) {
    while (*word) put(*word++);
    put('\n');
  }
  // From "... [with T = Particle]".
  __device__ constexpr void type_name(const char *function) {
    while (*function && *function++ != '=') {
    }
    while (*function == ' ') function++;
    while (*function && function[1]) put(*function++);
    put('\n');
  }
  __device__ constexpr void begin_root(char kind) {
    struct_count = 0;
    put(kind);
  }
};

#ifdef GPULUA_LACKS_TYPE_NAMES
// Only the types that the host recognises by name get their own.
template <class T> __device__ constexpr const char *spelling() {
  return __is_enum(T) ? "= enum]" : __is_class(T) ? "= struct]" : "= unnamed type]";
}
#define GPULUA_SPELL(T)                                                                            \
  template <> __device__ constexpr const char *spelling<T>() { return "= " #T "]"; }
#define GPULUA_SPELL_VECTORS(T)                                                                    \
  GPULUA_SPELL(T##1) GPULUA_SPELL(T##2) GPULUA_SPELL(T##3) GPULUA_SPELL(T##4)
#define GPULUA_SPELL_SIGNS(T) GPULUA_SPELL_VECTORS(T) GPULUA_SPELL_VECTORS(u##T)
GPULUA_SPELL(void)
GPULUA_SPELL(dim3)
GPULUA_SPELL(__half)
GPULUA_SPELL(__half2)
GPULUA_SPELL(__nv_bfloat16)
GPULUA_SPELL(__nv_bfloat162)
GPULUA_SPELL_VECTORS(float)
GPULUA_SPELL_VECTORS(double)
GPULUA_SPELL_SIGNS(char)
GPULUA_SPELL_SIGNS(short)
GPULUA_SPELL_SIGNS(int)
GPULUA_SPELL_SIGNS(long)
GPULUA_SPELL_SIGNS(longlong)
#else
template <class T> __device__ constexpr const char *spelling() { return __PRETTY_FUNCTION__; }
#endif

template <class T> struct Identity { static constexpr char mark = 0; };

__device__ constexpr bool same_address(const char *left, const char *right) {
#ifdef GPULUA_CPU
  // g++ will not say that two weak symbols differ.
  return __builtin_constant_p(left == right) && left == right;
#else
  return left == right;
#endif
}

template <class T, class = void> struct IsComplete { static constexpr bool value = false; };
template <class T> struct IsComplete<T, decltype(void(sizeof(T)))> {
  static constexpr bool value = true;
};

template <class T> __device__ T &&value_of();

// Deduction drops a __restrict__, which no specialization could name on both devices.
template <class T> __device__ T *plain_pointer(T *);
template <class T, class = void> struct Pointer { using type = void; };
template <class T> struct Pointer<T, decltype(void(plain_pointer(value_of<T>())))> {
  using type = decltype(plain_pointer(value_of<T>()));
};

template <class A, class B> struct Same { static constexpr bool value = false; };
template <class A> struct Same<A, A> { static constexpr bool value = true; };

template <class T> struct IsConst { static constexpr bool value = false; };
template <class T> struct IsConst<const T> { static constexpr bool value = true; };

// `Names` holds a probe for each identifier that might be a field of some struct.
template <class Names, class T> struct Describe {
  __device__ static constexpr void write(Writer &out) {
    if constexpr (!IsComplete<T>::value) {
      write_opaque(out, 0, 1);
    } else if constexpr (!Same<typename Pointer<T>::type, void>::value) {
      Describe<Names, typename Pointer<T>::type>::write(out);
    } else if constexpr (__is_enum(T)) {
      out.put('e');
      out.type_name(spelling<T>());
      Describe<Names, __underlying_type(T)>::write(out);
    } else if constexpr (__is_class(T)) {
      write_struct(out);
    } else {
      write_opaque(out, sizeof(T), alignof(T));
    }
  }

  __device__ static constexpr void write_opaque(Writer &out, unsigned long long size, int align) {
    out.put('o');
    out.type_name(spelling<T>());
    out.number(size);
    out.number(align);
  }

  __device__ static constexpr void write_struct(Writer &out) {
    for (int i = 0; i < out.struct_count; i++) {
      if (!same_address(out.structs[i], &Identity<T>::mark)) continue;
      out.put('r');
      return out.number(i);
    }
    if (out.struct_count == Writer::MAX_STRUCTS) return write_opaque(out, sizeof(T), alignof(T));
    out.structs[out.struct_count++] = &Identity<T>::mark;
    out.put('{');
    out.type_name(spelling<T>());
    out.number(sizeof(T));
    out.number(alignof(T));
#ifdef GPULUA_HIDES_MEMBERS
    // Mixing private and public data costs a struct both of these properties. So does a constructor
    // together with a base, which is why the source must show some sign of privacy too.
    if (!__is_standard_layout(T) && !__is_aggregate(T)) out.put('!');
#endif
    Names::template write<T>(out);
    out.put('}');
  }
};

template <class Names, class T> struct Describe<Names, const T> {
  __device__ static constexpr void write(Writer &out) {
    out.put('c');
    Describe<Names, T>::write(out);
  }
};
template <class Names, class T> struct Describe<Names, volatile T> : Describe<Names, T> {};
template <class Names, class T>
struct Describe<Names, const volatile T> : Describe<Names, const T> {};

template <class Names, char Letter, class T, unsigned long long... Count> struct Wrapper {
  __device__ static constexpr void write(Writer &out) {
    out.put(Letter);
    (out.number(Count), ...);
    Describe<Names, T>::write(out);
  }
};
using Size = decltype(sizeof 0);
template <class Names, class T> struct Describe<Names, T *> : Wrapper<Names, 'p', T> {};
template <class Names, class T> struct Describe<Names, T &> : Wrapper<Names, '&', T> {};
template <class Names, class T> struct Describe<Names, gpu::span<T>> : Wrapper<Names, 's', T> {};
template <class Names, class T, int N>
struct Describe<Names, gpu::view<T, N>> : Wrapper<Names, 'v', T, N> {};
template <class Names, class T, Size N> struct Describe<Names, T[N]> : Wrapper<Names, 'a', T, N> {};
template <class Names, class T, Size N>
struct Describe<Names, const T[N]> : Wrapper<Names, 'a', const T, N> {};
template <class Names, class T, Size N>
struct Describe<Names, volatile T[N]> : Wrapper<Names, 'a', T, N> {};

#define GPULUA_NUMBER(type, kind)                                                                  \
  template <class Names> struct Describe<Names, type> {                                            \
    __device__ static constexpr void write(Writer &out) {                                          \
      out.put('n');                                                                                \
      out.name(#type);                                                                             \
      out.put(kind);                                                                               \
      out.number(sizeof(type));                                                                    \
    }                                                                                              \
  };
GPULUA_NUMBER(bool, 'b')
GPULUA_NUMBER(char, 'i')
GPULUA_NUMBER(signed char, 'i')
GPULUA_NUMBER(short, 'i')
GPULUA_NUMBER(int, 'i')
GPULUA_NUMBER(long, 'i')
GPULUA_NUMBER(long long, 'i')
GPULUA_NUMBER(unsigned char, 'u')
GPULUA_NUMBER(unsigned short, 'u')
GPULUA_NUMBER(unsigned int, 'u')
GPULUA_NUMBER(unsigned long, 'u')
GPULUA_NUMBER(unsigned long long, 'u')
GPULUA_NUMBER(float, 'f')
GPULUA_NUMBER(double, 'f')
#undef GPULUA_NUMBER

template <class T> struct Unreferenced {};
template <class T> struct Unreferenced<T &> { using type = T; };

template <class Member> struct Field {
  template <class Names, class Probe, class T> __device__ static constexpr void write(Writer &) {}
};
template <class M, class Owner> struct Field<M Owner::*> {
  template <class Names, class Probe, class T> __device__ static constexpr void write(Writer &out) {
    // A method's type is the only kind that cannot be made const.
    if constexpr (IsConst<const M>::value) {
      out.put('.');
      out.name(Probe::gpulua_name());
      out.number(Probe::template gpulua_offset<T>());
      Describe<Names, M>::write(out);
    }
  }
};
// A bit-field or a reference: it can be assigned, but has no offset.
template <class M> struct Field<Unreferenced<M>> {
  template <class Names, class Probe, class T> __device__ static constexpr void write(Writer &out) {
    out.put('!');
  }
};

template <class... Probes> struct Names {
  template <class T> __device__ static constexpr void write(Writer &out) {
    [[maybe_unused]] int each[] = {
        0, (Field<decltype(Probes::template gpulua_member<T>(0))>::template write<Names, Probes, T>(
                out),
            0)...};
  }
};

template <class Function> struct KernelRoot {
  static_assert(sizeof(Function) == 0, "a __global__ function must return void");
  template <class Names> __device__ static constexpr void write(Writer &) {}
};
template <class... Parameters> struct KernelRoot<void (*)(Parameters...)> {
  template <class Names> __device__ static constexpr void write(Writer &out) {
    out.begin_root('K');
    out.number(sizeof...(Parameters));
    (Describe<Names, Parameters>::write(out), ...);
  }
};
template <class... Parameters>
struct KernelRoot<void (*)(Parameters...) noexcept> : KernelRoot<void (*)(Parameters...)> {};

template <class T> struct TypeRoot {
  template <class Names> __device__ static constexpr void write(Writer &out) {
    out.begin_root('T');
    out.number(1);
    Describe<Names, T>::write(out);
  }
};

template <class Names, class... Roots> __device__ constexpr int write_roots(char *text) {
  Writer out;
  out.text = text;
  (Roots::template write<Names>(out), ...);
  out.put('$');
  return out.length;
}

template <int Length> struct Description { char text[Length]; };

template <class Names, class... Roots> __device__ constexpr auto describe() {
  Description<write_roots<Names, Roots...>(nullptr)> description = {};
  write_roots<Names, Roots...>(description.text);
  return description;
}

} // namespace gpulua

// The user's macros are in force where these are used, so all their own names are prefixed.
namespace gpulua_names {
template <class... Probes> using gpulua_list = gpulua::Names<Probes...>;
template <class Function> using gpulua_kernel = gpulua::KernelRoot<Function>;
template <class T> using gpulua_type = gpulua::TypeRoot<T>;
template <class T> __device__ T &gpulua_object();
template <class T>
using gpulua_assignable = gpulua::Unreferenced<typename gpulua::Unreferenced<T>::type>;
template <class... Parts> __device__ constexpr auto gpulua_describe() {
  return gpulua::describe<Parts...>();
}
} // namespace gpulua_names

#ifdef GPULUA_CPU
#define GPULUA_OFFSET(type, member) __builtin_offsetof(type, member)
#else
#define GPULUA_OFFSET(type, member) __INTADDR__(&((type *)0)->member)
#endif

#define GPULUA_PROBE(probe, member)                                                                \
  struct probe {                                                                                   \
    template <class gpulua_T> __device__ static decltype(&gpulua_T::member) gpulua_member(int);    \
    template <class gpulua_T>                                                                      \
    __device__ static gpulua_names::gpulua_assignable<                                             \
        decltype((gpulua_names::gpulua_object<gpulua_T>().member))>                                \
    gpulua_member(long);                                                                           \
    template <class gpulua_T> __device__ static void gpulua_member(...);                           \
    template <class gpulua_T> __device__ static constexpr unsigned long long gpulua_offset() {     \
      return GPULUA_OFFSET(gpulua_T, member);                                                      \
    }                                                                                              \
    __device__ static constexpr const char *gpulua_name() { return #member; }                      \
  };
