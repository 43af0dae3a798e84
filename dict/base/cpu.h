/* Choosing at run time between a portable function and its twin for newer CPUs. */
#pragma once

#include <stdbool.h>

#ifdef __x86_64__

/* Compiles a function with AVX2 and the bit instructions that came with it. */
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static inline bool cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
}

#else

#define TARGET_AVX2

static inline bool cpu_has_avx2(void)
{
    return false;
}

#endif
