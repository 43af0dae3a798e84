/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include "dict/base/buffer.h"

struct arena {
    struct grant *grant;
    struct slab *slabs; /* newest first */
    char *next;
    size_t left;
    size_t size; /* of all slabs */
    size_t used; /* handed out */
    bool failed; /* an allocation has, since it was last cleared */
};

/* Declares an arena whose first allocations lie on the stack, and which is freed with its scope. */
#define ARENA_ON_STACK(name, charged_to) \
    char name##_room[KIB + SLACK];       \
    CLEANUP(arena_free)                  \
    struct arena name = {.grant = (charged_to), .next = name##_room, .left = KIB}

void arena_free(struct arena *arena);

/* Forgets every allocation, but keeps the newest slab for the next ones. */
void arena_clear(struct arena *arena);

/* The slow path of arena_alloc. */
void *arena_grow(struct arena *arena, size_t size);

/* Returns `size` bytes at any alignment, followed by SLACK readable ones, or NULL. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    if (UNLIKELY(size >= arena->left))
        return arena_grow(arena, size);
    arena->next += size;
    arena->left -= size;
    arena->used += size;
    return arena->next - size;
}

/* Takes back the last `size` bytes of the latest allocation. */
static inline void arena_give_back(struct arena *arena, size_t size)
{
    arena->next -= size;
    arena->left += size;
    arena->used -= size;
}

static inline char *arena_copy(struct arena *arena, struct span bytes)
{
    char *copy = arena_alloc(arena, bytes.size);

    if (LIKELY(copy && bytes.size))
        memcpy(copy, bytes.data, bytes.size);
    return copy;
}
