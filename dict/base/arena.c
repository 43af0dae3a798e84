#include "dict/base/arena.h"

struct slab {
    struct slab *older;
    size_t size;
    char bytes[];
};

static void free_slabs(struct arena *arena, struct slab *slab)
{
    while (slab) {
        struct slab *older = slab->older;

        arena->size -= slab->size;
        grant_release(arena->grant, slab->size);
        free(slab);
        slab = older;
    }
}

void arena_free(struct arena *arena)
{
    free_slabs(arena, arena->slabs);
    *arena = (struct arena){.grant = arena->grant};
}

void arena_clear(struct arena *arena)
{
    arena->failed = false;
    if (!arena->slabs && arena->used == 0)
        return;
    if (!arena->slabs) { /* it is still on the stack */
        arena->next -= arena->used;
        arena->left += arena->used;
        arena->used = 0;
        return;
    }
    free_slabs(arena, TAKE(arena->slabs->older));
    arena->next = arena->slabs->bytes;
    arena->left = arena->slabs->size;
    arena->used = 0;
}

void *arena_grow(struct arena *arena, size_t size)
{
    size_t slab_size = MAX(size, CLAMP(arena->size / 2, KIB, MIB));

    if (size > SIZE_MAX / 4 || !grant_charge(arena->grant, slab_size)) {
        arena->failed = true;
        return NULL;
    }

    struct slab *slab = malloc(sizeof(*slab) + slab_size + SLACK);

    if (!slab) {
        grant_release(arena->grant, slab_size);
        arena->failed = true;
        return NULL;
    }
    *slab = (struct slab){.older = arena->slabs, .size = slab_size};
    arena->slabs = slab;
    arena->size += slab_size;
    arena->used += size;
    arena->next = slab->bytes + size;
    arena->left = slab_size - size;
    return slab->bytes;
}
