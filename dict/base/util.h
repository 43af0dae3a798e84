/* Small things that every layer uses. */
#pragma once

#include <endian.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define UNUSED __attribute__((unused))
#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Those of <sys/param.h> read an argument twice, and another thread may change it in between. */
#undef MIN
#undef MAX
#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)
#define CLAMP(value, least, most) MIN(MAX(value, least), most)

/* The number gives nested calls variables of their own. */
#define PICK(a, relation, b, number) PICK_NUMBERED(a, relation, b, number)
#define PICK_NUMBERED(a, relation, b, n)                                \
    ({                                                                  \
        __typeof__(true ? (a) : (b)) first_##n = (a), second_##n = (b); \
        first_##n relation second_##n ? first_##n : second_##n;         \
    })

/* Calls function(&variable) when the variable leaves its scope. */
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines `destructor` + p, which CLEANUP can call on a pointer variable. */
#define DEFINE_CLEANUP(type, destructor)                        \
    static inline void destructor##p(__typeof__(type) *pointer) \
    {                                                           \
        if (*pointer)                                           \
            destructor(*pointer);                               \
    }

/* Moves a pointer out of a variable, so that its CLEANUP does nothing. */
#define TAKE(variable)                            \
    ({                                            \
        __typeof__(variable) taken_ = (variable); \
        (variable) = NULL;                        \
        taken_;                                   \
    })

#define SWAP(a, b)                  \
    ({                              \
        __typeof__(a) first_ = (a); \
        (a) = (b);                  \
        (b) = first_;               \
    })

static inline void freep(void *pointer)
{
    free(*(void **)pointer);
}

static inline void unlockp(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds a mutex until the scope ends. One to a scope. */
#define HOLD(mutex) \
    CLEANUP(unlockp) UNUSED pthread_mutex_t *held_ = (pthread_mutex_lock(mutex), (mutex))

typedef unsigned __int128 uint128_t;
typedef __int128 int128_t;

/* Borrowed bytes, not terminated. */
struct span {
    const char *data;
    size_t size;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})

static inline struct span span_of(const char *string)
{
    return (struct span){string, strlen(string)};
}

static inline struct span span_from(struct span span, size_t offset)
{
    return (struct span){span.data + offset, span.size - offset};
}

static inline struct span span_between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

static inline bool span_starts_with(struct span text, struct span prefix)
{
    return text.size >= prefix.size && memcmp(text.data, prefix.data, prefix.size) == 0;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* memcpy, without the call for up to 32 bytes: two moves that may overlap cover any size. */
ALWAYS_INLINE char *copy_short(char *to, struct span from)
{
    size_t size = from.size;

    if (size > 32)
        return memcpy(to, from.data, size);
    if (size >= 16) {
        memcpy(to, from.data, 16);
        memcpy(to + size - 16, from.data + size - 16, 16);
    } else if (size >= 8) {
        memcpy(to, from.data, 8);
        memcpy(to + size - 8, from.data + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from.data, 4);
        memcpy(to + size - 4, from.data + size - 4, 4);
    } else if (size > 0) {
        to[0] = from.data[0];
        to[size / 2] = from.data[size / 2];
        to[size - 1] = from.data[size - 1];
    }
    return to;
}

/* Starts to fetch a cache line. The address is a guess, and need not be in any object. */
ALWAYS_INLINE void prefetch(uintptr_t address)
{
    __builtin_prefetch((const void *)address); /* NOLINT(performance-no-int-to-ptr) */
}

/* load16, store16 and so on: little-endian integers at any alignment. */
#define DEFINE_LOAD_STORE(bits)                                    \
    static inline uint##bits##_t load##bits(const void *from)      \
    {                                                              \
        uint##bits##_t value;                                      \
        memcpy(&value, from, sizeof(value));                       \
        return le##bits##toh(value);                               \
    }                                                              \
    static inline void store##bits(void *to, uint##bits##_t value) \
    {                                                              \
        value = htole##bits(value);                                \
        memcpy(to, &value, sizeof(value));                         \
    }
DEFINE_LOAD_STORE(16)
DEFINE_LOAD_STORE(32)
DEFINE_LOAD_STORE(64)

/* The bits needed to write `value`: none for 0. */
static inline unsigned bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

/* A bijection in which every input bit affects every output bit (Stafford's variant 13). */
static inline uint64_t scramble(uint64_t value)
{
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

#define SECOND UINT64_C(1000000000)

/* Nanoseconds on a clock that never steps. */
static inline uint64_t clock_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}
