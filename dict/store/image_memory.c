/*
 * The home of large images without a store: an anonymous mapping of their own, so that lookups get
 * huge pages and a release goes straight back to the system. Growing moves page tables, not bytes,
 * and room that has not been written costs no memory.
 */
#include "dict/store/stored_image.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2 * MIB)

static int memory_start(struct stored_image *image, UNUSED struct error *error)
{
    image->memory = (struct image_memory){.moving = PTHREAD_RWLOCK_INITIALIZER};
    return 0;
}

/* Fresh pages that start on a huge page's boundary, or NULL. */
static char *map_aligned(size_t size)
{
    char *wide = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (wide == MAP_FAILED)
        return NULL;

    size_t head = -(uintptr_t)wide % HUGE_PAGE;

    if (head > 0)
        munmap(wide, head);
    munmap(wide + head + size, HUGE_PAGE - head);
    return wide + head;
}

static bool move_pages(struct image_memory *memory, char *pages, size_t capacity)
{
    pthread_rwlock_wrlock(&memory->moving);

    bool moved = !memory->pages || mremap(memory->pages, memory->capacity, capacity,
                                          MREMAP_MAYMOVE | MREMAP_FIXED, pages) != MAP_FAILED;

    if (moved) {
        memory->pages = pages;
        memory->capacity = capacity;
    }
    pthread_rwlock_unlock(&memory->moving);
    return moved;
}

static int refused(struct error *error)
{
    return error_set(error, -ENOMEM, "the system has no memory left for the dictionary");
}

static int memory_grow(struct stored_image *image, size_t size, struct error *error)
{
    if (size <= image->memory.capacity)
        return 0;

    size_t capacity = roundup(size + size / 2, HUGE_PAGE);
    char *pages = map_aligned(capacity);

    if (!pages)
        return refused(error);
    if (!move_pages(&image->memory, pages, capacity)) {
        munmap(pages, capacity);
        return refused(error);
    }

    /* A small image would spend longer on clearing a huge page than on filling it. */
    if (capacity > HUGE_PAGE)
        madvise(pages, capacity, MADV_HUGEPAGE);
    return 0;
}

static int memory_write(struct stored_image *image, struct span bytes, size_t offset,
                        UNUSED struct error *error)
{
    pthread_rwlock_rdlock(&image->memory.moving);
    memcpy(image->memory.pages + offset, bytes.data, bytes.size);
    pthread_rwlock_unlock(&image->memory.moving);
    return 0;
}

static int memory_seal(struct stored_image *image, UNUSED struct error *error)
{
    struct image_memory *memory = &image->memory;
    size_t page = (size_t)sysconf(_SC_PAGESIZE), used = roundup(image->image.size, page);

    if (used < memory->capacity && munmap(memory->pages + used, memory->capacity - used) == 0)
        memory->capacity = used;
    image->image.data = memory->pages;
    return 0;
}

static void memory_release(struct stored_image *image)
{
    if (image->memory.pages)
        munmap(image->memory.pages, image->memory.capacity);
}

static int memory_damaged(UNUSED const struct stored_image *image, const char *what,
                          struct error *error)
{
    return error_set(error, -EIO, "a dictionary in memory is damaged: %s", what);
}

const struct image_home home_memory = {
    .start = memory_start,
    .grow = memory_grow,
    .write = memory_write,
    .seal = memory_seal,
    .release = memory_release,
    .damaged = memory_damaged,
};
