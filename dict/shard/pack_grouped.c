/* Lays out the keys of a grouped shard, and writes its groups. */
#include "dict/shard/draft.h"
#include "dict/shard/grouped.h"

/*
 * A bucket has fewer rows than this on average, and at least half as many. Doubling them stores one
 * more bit of each number and halves the counts' share, so a row's size barely changes in that
 * range.
 */
#define MOST_BUCKET_ROWS 5

static size_t bucket_count(const struct draft *draft)
{
    return (size_t)1 << draft->spread.bucket_bits;
}

/* Finds each row's place, and counts the buckets. Compiled once for numbers and once for text. */
ALWAYS_INLINE void place_rows(struct draft *draft, uint32_t *bucket_of, bool text)
{
    const struct spread spread = draft->spread;
    const uint64_t *words = draft->rows->words;
    uint64_t *remainders = draft->remainders;
    uint32_t *starts = draft->starts;

    memset(starts, 0, (bucket_count(draft) + 1) * sizeof(*starts));
    for (size_t row = 0, count = draft->rows->count; row < count; row++) {
        struct place place = text ? place_of_text(spread.bucket_bits, words[row])
                                  : place_of_number(&spread, words[row]);

        remainders[row] = place.remainder;
        bucket_of[row] = place.bucket;
        starts[place.bucket]++;
    }
}

/* A counting sort, which fills each bucket from its end. */
static void sort_rows(const struct draft *draft, const uint32_t *bucket_of)
{
    uint32_t *starts = draft->starts, *order = draft->order, end = 0;

    for (size_t bucket = 0; bucket <= bucket_count(draft); bucket++)
        starts[bucket] = end += starts[bucket];
    for (uint32_t row = 0; row < end; row++)
        order[--starts[bucket_of[row]]] = row;
}

static void arrange_numbers(struct draft *draft)
{
    uint64_t *remainders = draft->remainders, least = UINT64_MAX, most = 0, differing = 0;
    size_t count = draft->rows->count;

    for (size_t row = 0; row < count; row++) {
        least = MIN(least, remainders[row]);
        most = MAX(most, remainders[row]);
        differing |= remainders[row] ^ remainders[0];
    }

    unsigned shift = differing ? (unsigned)__builtin_ctzll(differing) : 0;

    for (size_t row = 0; row < count; row++)
        remainders[row] = (remainders[row] - least) >> shift;
    draft->head.least = least;
    draft->head.shift = (uint8_t)shift;
    draft->head.key_bits = (uint8_t)bit_width((most - least) >> shift >> TAG_BITS);
}

/* Codes the keys, and moves the first byte of each packed one to its tag. */
static int code_texts(struct draft *draft)
{
    struct cell *keys = draft->rows->keys;
    bool has_coding = codebook_column(encoder_codebook(draft->encoder), KEY_COLUMN);

    if (encode_as_bytes(draft->encoder, KEY_COLUMN, keys, draft->rows->count,
                        &draft->packer->coded) < 0)
        return -ENOMEM;
    for (size_t row = 0; row < draft->rows->count; row++) {
        if (keys[row].kind == CODED_PACKED) {
            draft->remainders[row] = (uint8_t)keys[row].data[0];
            keys[row] = cell_bytes(CODED_PACKED, span_from(cell_span(keys[row]), 1));
        }
        draft->head.shift |= has_coding && keys[row].kind == CELL_BYTES;
        draft->key_bytes += keys[row].size;
    }
    return draft->key_bytes <= INT32_MAX ? 0 : -ENOMEM;
}

/* Works out how far each key's end lies from where the mean size would put it. */
static void space_texts(struct draft *draft)
{
    const struct cell *keys = draft->rows->keys;
    size_t count = draft->rows->count;
    uint64_t mean = ((draft->key_bytes << 8) + count / 2) / count;
    unsigned shift = draft->head.shift;
    int64_t least = 0, most = 0;

    for (size_t bucket = 0; bucket < bucket_count(draft); bucket += GROUP_BUCKETS) {
        uint32_t first = draft->starts[bucket], end = draft->starts[bucket + GROUP_BUCKETS];
        int64_t offset = 0;

        for (uint32_t i = first; i < end; i++) {
            uint32_t row = draft->order[i];
            int64_t distance = (offset += keys[row].size) - (int64_t)((i - first + 1) * mean >> 8);
            uint64_t key = (uint64_t)distance << shift | (shift && keys[row].kind == CELL_BYTES);

            least = MIN(least, distance);
            most = MAX(most, distance);
            draft->remainders[row] |= key << TAG_BITS;
        }
    }
    for (size_t row = 0; row < count; row++)
        draft->remainders[row] -= (uint64_t)least << shift << TAG_BITS;
    draft->head.least = mean | (uint64_t)-least << 32;
    draft->head.key_bits = (uint8_t)(bit_width((uint64_t)(most - least)) + shift);
}

int grouped_arrange(struct draft *draft)
{
    size_t count = draft->rows->count;

    draft->head.text = region_is_text(draft->spread.region);
    draft->spread.bucket_bits = MAX(bit_width(count / MOST_BUCKET_ROWS), GROUP_BITS);
    draft->remainders =
        buffer_array(&draft->packer->arrays, 4 * count + bucket_count(draft) + 1, sizeof(uint32_t));
    if (!draft->remainders)
        return -ENOMEM;

    uint32_t *bucket_of = (uint32_t *)(draft->remainders + count);

    draft->order = bucket_of + count;
    draft->starts = draft->order + count;
    if (draft->head.text)
        place_rows(draft, bucket_of, true);
    else
        place_rows(draft, bucket_of, false);
    sort_rows(draft, bucket_of);

    if (!draft->head.text)
        arrange_numbers(draft);
    else if (code_texts(draft) == 0)
        space_texts(draft);
    else
        return -ENOMEM;
    draft->head.row_bits = TAG_BITS + (uint32_t)draft->head.key_bits;
    return 0;
}

/* The counts of a group's buckets, or CROWDED if they do not fit. */
static uint64_t counts_of(const uint32_t *starts)
{
    uint64_t counts = 0;
    uint32_t all = 0;

    for (unsigned bucket = 0; bucket < GROUP_BUCKETS; bucket++) {
        all |= starts[bucket + 1] - starts[bucket];
        counts |= (uint64_t)(starts[bucket + 1] - starts[bucket]) << 4 * bucket;
    }
    return all > MOST_COUNT ? CROWDED : MIN(counts, CROWDED);
}

/* Writes a group's tags and rows, and zeros up to `end`. */
static void write_rows(const struct draft *draft, const uint32_t *order, uint32_t count, char *tags,
                       char *end)
{
    const struct row_writer writer = row_writer_of(draft);
    const uint64_t *remainders = draft->remainders;
    const unsigned key_bits = draft->head.key_bits;
    struct bit_writer bits = {.next = tags + count};

    for (uint32_t i = 0; i < count; i++) {
        tags[i] = (char)remainders[order[i]];
        bits_put_short(&bits, remainders[order[i]] >> TAG_BITS, key_bits);
        row_writer_put(&writer, order[i], &bits);
    }
    if (bits_end(&bits) < end)
        end[-1] = 0;
}

static char *write_texts(const struct cell *keys, const uint32_t *order, uint32_t count, char *out)
{
    for (uint32_t i = 0; i < count; i++)
        out = copy_short(out, cell_span(keys[order[i]])) + keys[order[i]].size;
    return out;
}

static void write_entry(const struct draft *draft, char *entry, uint32_t first, uint64_t key_bytes)
{
    size_t row_size = directory_entry_size(draft->rows->count, false);

    if (row_size == sizeof(uint16_t))
        store16(entry, (uint16_t)first);
    else
        store32(entry, first);
    if (draft->head.text)
        store32(entry + row_size, (uint32_t)key_bytes);
}

static void write_crowded(const struct draft *draft, struct buffer *out)
{
    for (size_t bucket = 0; bucket < bucket_count(draft); bucket += GROUP_BUCKETS) {
        const uint32_t *starts = draft->starts + bucket;
        char *ends = counts_of(starts) == CROWDED ? buffer_extend(out, CROWDED_ENTRY_SIZE) : NULL;

        for (size_t i = 0; ends && i < GROUP_BUCKETS; i++)
            store32(ends + i * sizeof(uint32_t), starts[i + 1] - starts[0]);
    }
}

void grouped_write(struct draft *draft, struct buffer *out)
{
    size_t groups = bucket_count(draft) / GROUP_BUCKETS, rows = draft->rows->count;
    size_t entry_size = directory_entry_size(rows, draft->head.text);
    uint32_t row_bits = draft->head.row_bits, crowded = 0;
    char *entry = buffer_extend(out, (groups + 1) * entry_size +
                                         group_offset(groups, rows, row_bits) + draft->key_bytes);
    uint64_t key_bytes = 0;

    if (!entry)
        return;

    char *body = entry + (groups + 1) * entry_size;

    for (size_t group = 0; group < groups; group++, entry += entry_size) {
        const uint32_t *starts = draft->starts + group * GROUP_BUCKETS;
        uint32_t first = starts[0], end = starts[GROUP_BUCKETS];
        char *start = body + group_offset(group, first, row_bits) + key_bytes;
        char *keys = body + group_offset(group + 1, end, row_bits) + key_bytes;
        uint64_t counts = counts_of(starts);

        write_entry(draft, entry, first, key_bytes);
        store64(start, counts == CROWDED ? CROWDED | crowded++ : counts);
        write_rows(draft, draft->order + first, end - first, start + sizeof(counts), keys);
        if (draft->head.text)
            key_bytes +=
                (uint64_t)(write_texts(draft->rows->keys, draft->order + first, end - first, keys) -
                           keys);
    }
    write_entry(draft, entry, (uint32_t)rows, key_bytes);
    draft->extra = (uint32_t)out->size;
    if (crowded > 0)
        write_crowded(draft, out);
}
