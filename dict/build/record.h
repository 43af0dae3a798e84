/*
 * A record is a row on its way into a dictionary. Records lie end to end in buffers and spill
 * files, and are never stored.
 *
 *   head   1 byte: RECORD_TEXT_KEY, RECORD_MARKED, and the size of the rest;
 *          if that is RECORD_LONG, the size follows in 4 bytes
 *   key    8 bytes, or a cell if it is text
 *   mark   only if RECORD_MARKED: a number cell, the row's mark | its line number << 8
 *   cells  the values, by slot. Those missing at the end are null.
 *
 * A cell is a byte, kind << 5 | size, and then that many bytes; CELL_LONG works like RECORD_LONG.
 * Both reading and writing may touch SLACK bytes past a record.
 */
#pragma once

#include "dict/base/buffer.h"
#include "dict/base/cell.h"

#define RECORD_TEXT_KEY 0x80U
#define RECORD_MARKED 0x40U
#define RECORD_LONG 0x3fU
#define CELL_LONG 0x1fU

/* The most that a record, or a cell, takes beyond its cells' bytes. */
#define RECORD_OVERHEAD 24
#define CELL_OVERHEAD 9

/* In an update, for a column that keeps its value. No merge function has an empty state. */
#define CELL_UNCHANGED ((struct cell){.data = "", .kind = CELL_STATE})

static inline bool cell_is_unchanged(struct cell cell)
{
    return cell.kind == CELL_STATE && cell.size == 0;
}

struct record {
    struct cell key; /* CELL_NUMBER or CELL_BYTES */
    uint8_t mark;
    uint64_t line; /* 0 unless `duplicates error` may have to name it */
    const char *cells, *end;
};

ALWAYS_INLINE char *record_put_cell(char *out, struct cell cell)
{
    unsigned tag = (unsigned)cell.kind << 5;

    if (!cell_has_bytes(cell)) {
        unsigned size = (bit_width(cell.number) + 7) / 8;

        *out = (char)(tag | size);
        store64(out + 1, cell.number);
        return out + 1 + size;
    }
    *out++ = (char)(tag | MIN(cell.size, CELL_LONG));
    if (cell.size >= CELL_LONG) {
        store32(out, cell.size);
        out += 4;
    }
    return copy_short(out, cell_span(cell)) + cell.size;
}

ALWAYS_INLINE const char *record_get_cell(const char *in, struct cell *cell)
{
    unsigned tag = (uint8_t)*in++;
    uint32_t size = tag & CELL_LONG;
    enum cell_kind kind = tag >> 5;

    if (kind < CELL_BYTES) {
        uint64_t mask = (UINT64_C(1) << 4 * size << 4 * size) - 1;

        *cell = (struct cell){.number = load64(in) & mask, .kind = kind};
        return in + size;
    }
    if (size == CELL_LONG) {
        size = load32(in);
        in += 4;
    }
    *cell = (struct cell){.data = in, .size = size, .kind = kind};
    return in + size;
}

/*
 * Writing by hand, for a caller that has reserved the room:
 *
 *     char *end = record_begin(start, key, mark, line);
 *     end = record_put_cell(end, value); ...
 *     end = record_end(start, end);
 */
ALWAYS_INLINE char *record_begin(char *start, struct cell key, uint8_t mark, uint64_t line)
{
    bool text = key.kind != CELL_NUMBER, marked = mark || line;
    char *out = start + 1;

    *start = (char)((text ? RECORD_TEXT_KEY : 0) | (marked ? RECORD_MARKED : 0));
    if (text) {
        out = record_put_cell(out, key);
    } else {
        store64(out, key.number);
        out += 8;
    }
    return marked ? record_put_cell(out, cell_number(line << 8 | mark)) : out;
}

ALWAYS_INLINE char *record_end(char *start, char *end)
{
    size_t size = (size_t)(end - start) - 1;

    *start = (char)((uint8_t)*start | MIN(size, RECORD_LONG));
    if (LIKELY(size < RECORD_LONG))
        return end;
    memmove(start + 5, start + 1, size);
    store32(start + 1, (uint32_t)size);
    return end + 4;
}

static inline void record_append(struct buffer *records, struct cell key, uint8_t mark,
                                 uint64_t line, const struct cell *values, size_t count)
{
    size_t most = RECORD_OVERHEAD + key.size;

    for (size_t i = 0; i < count; i++)
        most += CELL_OVERHEAD + values[i].size;

    char *start = buffer_reserve(records, most);

    if (UNLIKELY(!start))
        return;

    char *end = record_begin(start, key, mark, line);

    for (size_t i = 0; i < count; i++)
        end = record_put_cell(end, values[i]);
    records->size += (size_t)(record_end(start, end) - start);
}

/* The size of a whole record, from its first five bytes. */
ALWAYS_INLINE size_t record_size(const char *start)
{
    size_t size = (uint8_t)*start & RECORD_LONG;

    return LIKELY(size < RECORD_LONG) ? 1 + size : 5 + (size_t)load32(start + 1);
}

ALWAYS_INLINE struct record record_read(const char *start)
{
    unsigned head = (uint8_t)*start;
    const char *in = start + ((head & RECORD_LONG) == RECORD_LONG ? 5 : 1);
    struct record record = {.end = start + record_size(start)};

    if (head & RECORD_TEXT_KEY) {
        in = record_get_cell(in, &record.key);
    } else {
        record.key = cell_number(load64(in));
        in += 8;
    }
    if (UNLIKELY(head & RECORD_MARKED)) {
        struct cell mark;

        in = record_get_cell(in, &mark);
        record.mark = (uint8_t)mark.number;
        record.line = mark.number >> 8;
    }
    record.cells = in;
    return record;
}
