/* The image of a run's lengths is a checksum, then the bits. */
#include "dict/index/lengths.h"

#include <xxhash.h>

#include "dict/base/digits.h"

size_t length_of(const struct column *column, struct cell cell)
{
    char digits[TYPE_ROOM];

    if (!cell_has_bytes(cell))
        return (size_t)(digits_write(cell.number, digits) - digits);
    if (column->type != &type_domain || cell.size == 0)
        return cell.size;

    size_t labels = 1;

    for (size_t i = 0; i < cell.size; i++)
        labels += cell.data[i] == '.';
    return 2 * labels - (cell.data[0] == '*');
}

static void add_byte(struct lengths *lengths, size_t at, unsigned bits)
{
    while (lengths->bits.size <= at && !lengths->bits.failed)
        buffer_put_byte(&lengths->bits, 0);
    if (!lengths->bits.failed)
        lengths->bits.data[at] = (char)((uint8_t)lengths->bits.data[at] | bits);
}

void lengths_add(struct lengths *lengths, size_t length)
{
    add_byte(lengths, length / 8, 1U << length % 8);
}

static uint64_t checksum_of(struct span bits, const struct run *run)
{
    return XXH3_64bits_withSeed(bits.data, bits.size, run_stamp(run));
}

int lengths_read(struct lengths *lengths, const struct run *run, const struct image *image,
                 struct error *error)
{
    struct span bytes = image_bytes(image);
    struct span bits = span_from(bytes, MIN(bytes.size, sizeof(uint64_t)));

    if (image_fetch(image, 0, bytes.size, error) < 0)
        return -EIO;
    if (bytes.size < sizeof(uint64_t) || load64(bytes.data) != checksum_of(bits, run))
        return image_damaged(image, "its list of key lengths does not match its checksum", error);
    for (size_t i = 0; i < bits.size; i++)
        add_byte(lengths, i, (uint8_t)bits.data[i]);
    return lengths->bits.failed ? error_memory(error) : 0;
}

void lengths_write(const struct lengths *lengths, const struct run *run, struct buffer *out)
{
    char *checksum = buffer_extend(out, sizeof(uint64_t));

    if (checksum)
        store64(checksum, checksum_of(buffer_span(&lengths->bits), run));
    buffer_put(out, buffer_span(&lengths->bits));
    out->failed |= lengths->bits.failed;
}
