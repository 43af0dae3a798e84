/*
 * Sorts in place. qsort may allocate a copy of the array, which no grant would know of. Reading and
 * writing run along the array, so it may also be a mapped file far larger than memory.
 */
#pragma once

#include <stddef.h>

#include "dict/base/util.h"

#define QUICKSORT_LARGEST_ITEM 64

typedef bool quicksort_less(const void *a, const void *b, size_t size);

ALWAYS_INLINE void quicksort_swap(char *a, char *b, size_t size)
{
    char held[QUICKSORT_LARGEST_ITEM];

    memcpy(held, a, size);
    memcpy(a, b, size);
    memcpy(b, held, size);
}

/* Hoare's partition, which halves a run of equal items. Returns the size of the lower part. */
ALWAYS_INLINE size_t quicksort_partition(char *items, size_t count, size_t size, size_t pivot_at,
                                         quicksort_less *less)
{
    _Alignas(max_align_t) char pivot[QUICKSORT_LARGEST_ITEM];
    size_t low = 0, high = count - 1;

    memcpy(pivot, items + pivot_at * size, size);
    for (;; low++, high--) {
        while (less(items + low * size, pivot, size))
            low++;
        while (less(pivot, items + high * size, size))
            high--;
        if (low >= high)
            return high + 1;
        quicksort_swap(items + low * size, items + high * size, size);
    }
}

/* The pivots are random, so that no input can be made to be slow. */
ALWAYS_INLINE void quicksort(void *array, size_t count, size_t size, quicksort_less *less)
{
    struct part {
        char *items;
        size_t count;
    } waiting[64], part = {array, count}; /* the larger part waits, so each is half the last */
    uint64_t random = clock_now();

    for (size_t depth = 0; part.count > 1 || depth > 0;) {
        if (part.count <= 1) {
            part = waiting[--depth];
            continue;
        }

        /* Never the last item, which could leave the upper part empty. */
        uint128_t place = (uint128_t)scramble(random += GOLDEN_RATIO) * (part.count - 1);
        size_t cut = quicksort_partition(part.items, part.count, size, (size_t)(place >> 64), less);
        struct part lower = {part.items, cut}, upper = {part.items + cut * size, part.count - cut};

        waiting[depth++] = lower.count > upper.count ? lower : upper;
        part = lower.count > upper.count ? upper : lower;
    }
}
