/* Reads the head and the columns of a shard of format 2. */
#include "dict/shard/format2.h"

#include "dict/base/limit.h"
#include "dict/shard/bitmap.h"

static uint8_t byte_at(struct span bytes, enum head_field field)
{
    return (uint8_t)bytes.data[field];
}

/* A window's cells are numbers or nulls, whatever its stored kind says. */
ALWAYS_INLINE struct cell window_cell(unsigned kind, uint64_t number)
{
    struct cell cell = {.number = number, .kind = kind};

    return LIKELY(cell_has_number(cell)) ? cell : CELL_EMPTY;
}

static void note_first_column(struct format2 *shard)
{
    const char *head = shard->shard.bytes + HEAD_SIZE;
    struct column_layout layout = column_layout_unpack(load32(head + COLUMN_LAYOUT));
    bool plain = layout.form == FORM_WINDOW && layout.position == shard->mark_bits &&
                 window_cell(layout.kind, 0).kind != CELL_NULL;

    shard->first_base = load64(head + COLUMN_BASE);
    shard->first_bits = layout.bits;
    shard->first_kind = plain ? layout.kind : NO_WINDOW;
}

bool format2_read(struct span bytes, const struct shard_context *context, struct format2 *shard,
                  struct region *region)
{
    if (bytes.size < HEAD_SIZE + SHARD_PADDING || bytes.size > UINT32_MAX ||
        !region_unpack(load32(bytes.data + HEAD_REGION), region))
        return false;

    uint32_t codebook = load32(bytes.data + HEAD_CODEBOOK);

    *shard = (struct format2){
        .shard = {context, bytes.data, load32(bytes.data + HEAD_ROWS),
                  load16(bytes.data + HEAD_SLOTS), byte_at(bytes, HEAD_KIND),
                  (uint8_t)region->depth},
        .least = load64(bytes.data + HEAD_LEAST),
        .size = (uint32_t)(bytes.size - SHARD_PADDING),
        .body = load32(bytes.data + HEAD_BODY),
        .row_bits = load32(bytes.data + HEAD_ROW_BITS),
        .bucket_bits = byte_at(bytes, HEAD_BUCKET_BITS),
        .shift = byte_at(bytes, HEAD_SHIFT),
        .key_bits = byte_at(bytes, HEAD_KEY_BITS),
        .mark_bits = byte_at(bytes, HEAD_MARK_BITS),
        .first_kind = NO_WINDOW,
        .text = region_is_text(*region),
    };

    size_t slots = shard->shard.slot_count;

    if (codebook != (context->codebook ? context->codebook->id : 0) || shard->shard.rows == 0 ||
        slots > LIMIT_COLUMNS + 1 || shard->mark_bits > 8 || shard->body > shard->size ||
        HEAD_SIZE + slots * COLUMN_HEAD_SIZE > shard->body)
        return false;
    if (slots > 0)
        note_first_column(shard);
    return true;
}

int format2_keep(const struct format2 *shard, struct shard_pool *pool, const struct shard **result)
{
    struct format2 *kept = shard_allocate(pool, sizeof(*kept));

    if (!kept)
        return -ENOMEM;
    *kept = *shard;
    *result = &kept->shard;
    return 0;
}

struct spread format2_spread(const struct format2 *shard)
{
    unsigned depth = shard->shard.depth;
    uint32_t ending = load32(shard->shard.bytes + HEAD_REGION) & ((1U << depth) - 1);

    return (struct spread){shard->shard.context->seed, {ending, depth}, shard->bucket_bits};
}

uint8_t format2_mark(const struct hit *hit)
{
    const struct format2 *shard = format2_of(hit->shard);

    return shard->mark_bits ? (uint8_t)format2_bits(shard, hit->bit, shard->mark_bits) : 0;
}

/* Where a row's cell is: in `cell`, or if `list` has cells, there at `index`. */
struct cell_place {
    struct cell cell;
    struct list list;
    uint64_t index;
};

ALWAYS_INLINE struct span bytes_from(const struct format2 *shard, uint64_t offset)
{
    return span_from((struct span){shard->shard.bytes, shard->size}, MIN(offset, shard->size));
}

ALWAYS_INLINE struct cell_place place_in_column(const struct hit *hit, size_t slot)
{
    const struct format2 *shard = format2_of(hit->shard);
    const char *head = shard->shard.bytes + HEAD_SIZE + slot * COLUMN_HEAD_SIZE;
    struct column_layout layout = column_layout_unpack(load32(head + COLUMN_LAYOUT));
    uint64_t base = load64(head + COLUMN_BASE), at = load32(head + COLUMN_DETAILS);

    if (layout.form == FORM_BY_ROW)
        return (struct cell_place){.list = list_at(bytes_from(shard, at)), .index = hit->row};
    if (layout.form == FORM_SPARSE) {
        struct list list = list_at(bytes_from(shard, at + bitmap_size(hit->shard->rows)));
        uint32_t rank = 0;
        bool unusual = list.count > 0 && bitmap_rank(shard->shard.bytes + at, hit->row, &rank);

        return (struct cell_place){.list = list, .index = unusual ? rank + 1 : 0};
    }

    uint64_t code = format2_bits(shard, hit->bit + layout.position, layout.bits);

    if (layout.form == FORM_WINDOW)
        return (struct cell_place){.cell = window_cell(layout.kind, base + code)};

    const char *details = bytes_from(shard, at).data; /* at worst the padding */
    uint64_t step = load64(details), first_entry = load64(details + 8);

    if (code < first_entry)
        return (struct cell_place){.cell = window_cell(layout.kind, base + code * step)};
    return (struct cell_place){.list = list_at(bytes_from(shard, at + CODED_DETAILS_SIZE)),
                               .index = code - first_entry};
}

ALWAYS_INLINE bool is_at_hand(const struct format2 *shard, size_t slot)
{
    return slot == 0 && shard->first_kind != NO_WINDOW;
}

ALWAYS_INLINE struct cell first_value(const struct hit *hit)
{
    const struct format2 *shard = format2_of(hit->shard);
    uint64_t code = format2_bits(shard, hit->bit + shard->mark_bits, shard->first_bits);

    return (struct cell){.number = shard->first_base + code, .kind = shard->first_kind};
}

struct cell format2_value(const struct hit *hit, size_t slot)
{
    if (is_at_hand(format2_of(hit->shard), slot))
        return first_value(hit);
    if (slot >= hit->shard->slot_count)
        return CELL_EMPTY;

    struct cell_place place = place_in_column(hit, slot);

    return place.list.count ? list_get(&place.list, place.index) : place.cell;
}

/* The cells that are in lists wait here while their bytes are fetched. */
struct waiting {
    size_t count;
    struct cell_place places[64];
    struct cell *cells[64];
};

static void stop_waiting(struct waiting *waiting)
{
    for (size_t i = 0; i < waiting->count; i++) {
        struct cell cell = list_get(&waiting->places[i].list, waiting->places[i].index);

        if (cell_has_bytes(cell))
            __builtin_prefetch(cell.data);
        *waiting->cells[i] = cell;
    }
    waiting->count = 0;
}

size_t format2_values(const struct hit *hits, size_t count, size_t slot, struct cell *cells,
                      size_t stride)
{
    struct waiting waiting;
    size_t i = 0;

    for (waiting.count = 0; i < count; i++, cells += stride) {
        const struct shard *shard = hits[i].shard;

        if (!shard)
            continue;
        if (UNLIKELY(shard->kind == SHARD_FORMAT1))
            break;
        if (is_at_hand(format2_of(shard), slot)) {
            *cells = first_value(&hits[i]);
            continue;
        }

        struct cell_place place =
            slot < shard->slot_count ? place_in_column(&hits[i], slot) : (struct cell_place){0};

        *cells = place.cell;
        if (place.list.count == 0)
            continue;
        list_prefetch(&place.list, place.index);
        waiting.places[waiting.count] = place;
        waiting.cells[waiting.count++] = cells;
        if (waiting.count == ARRAY_SIZE(waiting.cells))
            stop_waiting(&waiting);
    }
    stop_waiting(&waiting);
    return i;
}
