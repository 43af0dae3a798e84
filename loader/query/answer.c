#include "loader/query/answer.h"

#include <sys/mman.h>
#include <unistd.h>

/* First touches of small pages would cost as much as the lookups, so a large head has huge ones. */
#define HUGE_PAGE (2 * MIB)
#define MOST_GROWTH (32 * MIB)

/*
 * One answer borrows at most one such share of work_mem, since loads are faster for borrowing too.
 */
#define WORK_MEM_SHARES 3

void answer_init(struct answer *answer, struct engine *engine)
{
    *answer = (struct answer){.grant = GRANT(&engine->work), .rest = SPILL(engine->options.spill)};
}

void answer_free(struct answer *answer)
{
    answer->size = answer->head_size = 0;
    answer_trim(answer);
    spill_close(&answer->rest);
}

static size_t whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();

    return roundup(size, page);
}

static bool grow_head(struct answer *answer, size_t needed)
{
    size_t old = answer->head_capacity, capacity = MAX(needed, old + MIN(old / 2, MOST_GROWTH));

    capacity = capacity > HUGE_PAGE ? roundup(capacity, HUGE_PAGE) : whole_pages(capacity);
    if (capacity > answer->grant.budget->limit / WORK_MEM_SHARES ||
        !grant_borrow(&answer->grant, capacity - old))
        return false;

    char *head =
        old ? mremap(answer->head, old, capacity, MREMAP_MAYMOVE)
            : mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (head == MAP_FAILED) {
        grant_repay(&answer->grant, capacity - old);
        return false;
    }
    if (capacity > HUGE_PAGE)
        madvise(head, capacity, MADV_HUGEPAGE);
    answer->head = head;
    answer->head_capacity = capacity;
    return true;
}

int answer_append(struct answer *answer, struct span bytes, struct error *error)
{
    size_t needed = answer->head_size + bytes.size;

    if (bytes.size == 0)
        return 0;
    if (answer->rest.size == 0 && (needed <= answer->head_capacity || grow_head(answer, needed))) {
        memcpy(answer->head + answer->head_size, bytes.data, bytes.size);
        answer->head_size = needed;
    } else {
        int r = spill_append(&answer->rest, bytes, error);

        if (r < 0)
            return r;
    }
    answer->size += bytes.size;
    return 0;
}

void answer_trim(struct answer *answer)
{
    size_t spare = answer->head_capacity - whole_pages(answer->head_size);

    if (spare == 0)
        return;
    answer->head_capacity -= spare;
    munmap(answer->head + answer->head_capacity, spare);
    grant_repay(&answer->grant, spare);
}

int answer_read(const struct answer *answer, uint64_t offset, size_t size, struct buffer *out,
                struct error *error)
{
    if (offset >= answer->size)
        return 0;
    size = (size_t)MIN(size, answer->size - offset);

    size_t in_head = offset < answer->head_size ? MIN(size, answer->head_size - (size_t)offset) : 0;
    char *room = buffer_extend(out, size);

    if (!room)
        return error_memory(error);
    if (in_head > 0)
        memcpy(room, answer->head + offset, in_head);
    return spill_read(&answer->rest, offset + in_head - answer->head_size, room + in_head,
                      size - in_head, error);
}
