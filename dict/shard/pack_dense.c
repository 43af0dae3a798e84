/* Lays out the keys of a dense shard. */
#include "dict/shard/bitmap.h"
#include "dict/shard/draft.h"

/* A grouped shard spends about 10 bits on a key, and a bitmap 4/3 of a bit on a place. */
#define MOST_PLACES_A_ROW 7

static uint32_t index_of(const struct draft *draft, size_t row)
{
    uint64_t stretch = draft->rows->words[row] >> (draft->spread.region.depth - 1);

    return (uint32_t)(stretch - draft->head.least);
}

int dense_arrange(struct draft *draft)
{
    const struct rows *rows = draft->rows;
    unsigned home_bits = draft->spread.region.depth - 1;
    uint64_t least = UINT64_MAX, most = 0, longest = rows->count * MOST_PLACES_A_ROW;

    if (rows->count > BITMAP_MOST_SET)
        return 0;
    for (size_t row = 0; row < rows->count; row++) {
        least = MIN(least, rows->words[row] >> home_bits);
        most = MAX(most, rows->words[row] >> home_bits);
        if (most - least >= longest)
            return 0;
    }
    draft->head.least = least;
    draft->extra = (uint32_t)(most - least + 1);

    /* Each place holds 1 + its row, and then the rows move up to close the gaps. */
    uint32_t *places = buffer_array(&draft->packer->arrays, draft->extra, sizeof(*places));
    size_t count = 0;

    if (!places)
        return -ENOMEM;
    memset(places, 0, draft->extra * sizeof(*places));
    for (uint32_t row = 0; row < rows->count; row++)
        places[index_of(draft, row)] = row + 1;
    for (size_t i = 0; i < draft->extra; i++) {
        uint32_t place = places[i];

        places[count] = place - 1;
        count += place > 0;
    }
    draft->order = places;
    return 1;
}

void dense_write(struct draft *draft, struct buffer *out)
{
    const struct row_writer writer = row_writer_of(draft);
    size_t count = draft->rows->count;
    char *bitmap = draft->extra > count ? bitmap_append(out, draft->extra) : NULL;

    if (bitmap) {
        for (size_t row = 0; row < count; row++)
            bitmap_set(bitmap, index_of(draft, row));
        bitmap_count(bitmap, draft->extra);
        draft->key_bytes = bitmap_size(draft->extra);
    }

    struct bit_writer bits = {.next = buffer_extend(out, bits_size(count * draft->head.row_bits))};

    for (size_t i = 0; bits.next && i < count; i++)
        row_writer_put(&writer, draft->order[i], &bits);
}
