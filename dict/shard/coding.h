/*
 * A coding is how one shard holds one column. Each row has a code of `bits` bits. The low codes
 * are a window of numbers, base + code * step. Those from `first_entry` up pick from a list of all
 * other cells, each held once: texts, nulls, and numbers that would have stretched the window.
 *
 * Where cells do not repeat, there are no codes and the list has one cell for each row.
 */
#pragma once

#include "dict/base/table.h"
#include "dict/shard/list.h"

struct coding {
    uint64_t base;
    uint64_t step;
    uint64_t first_entry;
    uint32_t position; /* of the code among a row's bits; set by the shard */
    uint8_t bits;
    uint8_t number_kind;
    bool by_row;
    struct list list;
};

/* Room to work in, kept from shard to shard. */
struct coder {
    struct table seen;
    struct buffer entries;
    struct buffer codes;
};

void coder_init(struct coder *coder, struct grant *grant);
void coder_free(struct coder *coder);

/*
 * Chooses a coding for a whole column, selected in the shard's order, and appends it. Overwrites
 * each cell's number with its code. Returns the codes' bits, or -ENOMEM.
 */
int coding_write(struct coder *coder, const struct selection *column, struct buffer *out);

void coding_read(struct unpacker *in, struct coding *coding);

ALWAYS_INLINE struct cell coding_get(const struct coding *coding, uint64_t code, uint32_t row)
{
    if (coding->list.count == 0 || code < coding->first_entry)
        return (struct cell){.number = coding->base + code * coding->step,
                             .kind = coding->number_kind};
    return list_get(&coding->list, coding->by_row ? row : code - coding->first_entry);
}
