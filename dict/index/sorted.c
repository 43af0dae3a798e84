/* The bytes of a sorted index. docs/encodings.md has them too. */
#include "dict/index/sorted.h"

#include <xxhash.h>

#include "dict/base/bits.h"

/* Where each field of the header starts. */
enum {
    HEADER_CHECKSUM = 0,
    HEADER_COUNT = 8,
    HEADER_VALUED = 16,
    HEADER_COLUMN = 24,
    HEADER_ROW_BITS = 28,
    HEADER_PLACE_BITS = 29,
    HEADER_SIZE = 30,
};

#define CHECKSUM_SIZE 4
#define PADDING 8 /* zeros, so that wide loads stay inside */

static uint64_t header_checksum(const char *header, uint64_t stamp)
{
    return XXH3_64bits_withSeed(header + HEADER_COUNT, HEADER_SIZE - HEADER_COUNT, stamp);
}

static uint64_t block_count(const struct sorted_index *index)
{
    return (index->count + SORTED_BLOCK_PLACES - 1) / SORTED_BLOCK_PLACES;
}

static size_t places_in(const struct sorted_index *index, uint64_t block)
{
    return MIN(index->count - block * SORTED_BLOCK_PLACES, SORTED_BLOCK_PLACES);
}

static size_t block_size(const struct sorted_index *index)
{
    return CHECKSUM_SIZE + bits_size((uint64_t)SORTED_BLOCK_PLACES * index->place_bits);
}

static size_t block_offset(const struct sorted_index *index, uint64_t block)
{
    return HEADER_SIZE + block * block_size(index);
}

static const char *block_at(const struct sorted_index *index, uint64_t block)
{
    return index->image->data + block_offset(index, block);
}

static uint32_t block_checksum(const struct sorted_index *index, uint64_t block, const char *places)
{
    return (uint32_t)XXH3_64bits_withSeed(places,
                                          bits_size(places_in(index, block) * index->place_bits),
                                          scramble(index->stamp + index->column) + block);
}

static bool read_header(struct sorted_index *index, struct span bytes)
{
    if (bytes.size < HEADER_SIZE ||
        load64(bytes.data + HEADER_CHECKSUM) != header_checksum(bytes.data, index->stamp))
        return false;
    index->count = load64(bytes.data + HEADER_COUNT);
    index->valued = load64(bytes.data + HEADER_VALUED);
    index->column = load32(bytes.data + HEADER_COLUMN);
    index->row_bits = (uint8_t)bytes.data[HEADER_ROW_BITS];
    index->place_bits = (uint8_t)bytes.data[HEADER_PLACE_BITS];
    return index->count <= run_figures(index->run).rows && index->valued <= index->count &&
           index->row_bits <= 32 && index->place_bits <= BITS_PER_LOAD &&
           bytes.size == HEADER_SIZE + block_count(index) * CHECKSUM_SIZE +
                             bits_size(index->count * index->place_bits) + PADDING;
}

int sorted_index_view(struct run *run, const struct image *image, struct sorted_index *index,
                      struct error *error)
{
    *index = (struct sorted_index){.run = run, .image = image, .stamp = run_stamp(run)};
    if (image_fetch(image, 0, HEADER_SIZE, error) < 0)
        return -EIO;
    if (read_header(index, image_bytes(image)))
        return 0;
    return image_damaged(image, "the header of its index does not match its checksum", error);
}

int sorted_index_open(struct run *run, const struct schema *schema, const struct column *column,
                      struct sorted_index *index, struct error *error)
{
    const struct attachment *attachments;
    size_t count = run_attachments(run, &attachments);
    int r = 0;

    for (size_t i = 0; i < count; i++) {
        if (attachments[i].kind != ATTACHMENT_SORTED)
            continue;
        if (sorted_index_view(run, attachments[i].image, index, error) < 0)
            r = -EIO;
        else if (index->column == column - schema->columns)
            return 0;
    }
    return r < 0 ? r
                 : image_damaged(run_image(run), "it lacks an index that its schema has", error);
}

static int enter_block(struct sorted_index *index, uint64_t block, struct error *error)
{
    const char *start = block_at(index, block);

    if (image_fetch(index->image, block_offset(index, block), block_size(index) + PADDING, error) <
        0)
        return -EIO;
    if (load32(start) != block_checksum(index, block, start + CHECKSUM_SIZE))
        return image_damaged(index->image, "its index does not match its checksum", error);
    index->entered = block + 1;
    return 0;
}

int sorted_index_row(struct sorted_index *index, uint64_t position, struct hit *hit,
                     struct error *error)
{
    uint64_t block = position / SORTED_BLOCK_PLACES;
    int r = index->entered == block + 1 ? 0 : enter_block(index, block, error);

    if (r < 0)
        return r;

    uint64_t place =
        bits_get(block_at(index, block) + CHECKSUM_SIZE,
                 position % SORTED_BLOCK_PLACES * index->place_bits, index->place_bits);

    return row_named(index->run, index->image, place >> index->row_bits,
                     (uint32_t)(place & bits_mask(index->row_bits)), 0, hit, error);
}

int sorted_index_verify(struct sorted_index *index, struct error *error)
{
    int r = 0;

    image_read_ahead(index->image, image_bytes(index->image));
    for (uint64_t block = 0; r == 0 && block < block_count(index); block++)
        r = enter_block(index, block, error);
    return r;
}

void sorted_index_put_header(const struct sorted_index *index, struct buffer *out)
{
    char header[HEADER_SIZE];

    store64(header + HEADER_COUNT, index->count);
    store64(header + HEADER_VALUED, index->valued);
    store32(header + HEADER_COLUMN, index->column);
    header[HEADER_ROW_BITS] = (char)index->row_bits;
    header[HEADER_PLACE_BITS] = (char)index->place_bits;
    store64(header + HEADER_CHECKSUM, header_checksum(header, index->stamp));
    buffer_put(out, (struct span){header, sizeof(header)});
}

void sorted_index_put_block(const struct sorted_index *index, uint64_t block,
                            const uint64_t *places, struct buffer *out)
{
    size_t count = places_in(index, block);
    char *start = bits_append(out, 8 * (size_t)CHECKSUM_SIZE + count * index->place_bits);

    if (!start)
        return;
    for (size_t i = 0; i < count; i++)
        bits_set(start + CHECKSUM_SIZE, i * index->place_bits, places[i]);
    store32(start, block_checksum(index, block, start + CHECKSUM_SIZE));
}

void sorted_index_put_padding(struct buffer *out)
{
    bits_append(out, 8 * (size_t)PADDING);
}
