#include "dict/build/run_writer.h"

#include "dict/run/run_layout.h"

int run_writer_init(struct run_writer *writer, const struct build_context *context, uint64_t seed,
                    bool overdraw, struct error *error)
{
    *writer = (struct run_writer){.seed = seed, .lock = PTHREAD_MUTEX_INITIALIZER};
    return image_new(context->images, overdraw, &writer->image, error);
}

void run_writer_free(struct run_writer *writer)
{
    image_unrefp(&writer->image);
    buffer_free(&writer->entries);
}

static int enter(struct run_writer *writer, const struct packed *packed, uint64_t offset)
{
    HOLD(&writer->lock);
    char *entry = buffer_extend(&writer->entries, RUN_ENTRY_SIZE);

    if (!entry)
        return -ENOMEM;
    store64(entry, offset);
    store64(entry + 8, packed->bytes.size);
    store64(entry + 16, shard_stated_checksum(packed->bytes.data));
    store32(entry + 24, region_pack(packed->region));
    store32(entry + 28, packed->rows);
    writer->key_bytes += packed->key_bytes;
    writer->value_bytes += packed->value_bytes;
    return 0;
}

int run_writer_add(struct run_writer *writer, struct packer *packer, struct rows *rows,
                   struct region region, struct error *error)
{
    struct packed packed;
    uint64_t offset;

    if (rows->count == 0)
        return 0;
    if (pack(packer, rows, region, writer->seed, &packed) < 0)
        return error_memory(error);

    int r = image_append(writer->image, packed.bytes, &offset, error);

    if (r < 0)
        return r;
    return enter(writer, &packed, offset) < 0 ? error_memory(error) : 0;
}

int run_writer_end(struct run_writer *writer, uint64_t dead_bytes, struct run **run,
                   struct error *error)
{
    struct buffer *tail = &writer->entries;
    size_t count = tail->size / RUN_ENTRY_SIZE;
    uint64_t offset;

    *run = NULL;
    if (count == 0)
        return 0;

    char *footer = buffer_extend(tail, RUN_FOOTER_SIZE);

    if (!footer)
        return error_memory(error);
    store64(footer, writer->key_bytes);
    store64(footer + 8, writer->value_bytes);
    store64(footer + 16, dead_bytes);
    store64(footer + 24, count);
    store64(footer + 32, XXH3_64bits_withSeed(tail->data, tail->size - 8, writer->seed));

    int r = image_append(writer->image, buffer_span(tail), &offset, error);

    if (r == 0)
        r = image_seal(writer->image, error);
    return r < 0 ? r : run_open(writer->image, writer->seed, NULL, 0, run, error);
}
