#include "dict/build/run_writer.h"

#include "dict/base/quicksort.h"
#include "dict/run/run_layout.h"

int run_writer_init(struct run_writer *writer, const struct build_context *context, uint64_t seed,
                    bool overdraw, struct error *error)
{
    *writer = (struct run_writer){
        .context = context, .seed = seed, .overdraw = overdraw, .lock = PTHREAD_MUTEX_INITIALIZER};
    return image_new(context->images, overdraw, &writer->image, error);
}

void run_writer_free(struct run_writer *writer)
{
    encoder_free(writer->encoder);
    buffer_free(&writer->learned);
    image_unrefp(&writer->codebook);
    image_unrefp(&writer->image);
    buffer_free(&writer->entries);
}

/*
 * The codebook of the largest run that has one, or NULL; and whether a run that stays has it too.
 */
static struct image *earlier_codebook(const struct rehearsal *rehearsal, bool *stays)
{
    const struct version *version = rehearsal->version;
    struct image *chosen = NULL;
    uint64_t most_rows = 0;

    for (size_t i = 0; version && i < version->run_count; i++) {
        struct image *codebook = run_attachment(version->runs[i], ATTACHMENT_CODEBOOK);

        if (codebook && run_figures(version->runs[i]).rows > most_rows) {
            chosen = codebook;
            most_rows = run_figures(version->runs[i]).rows;
        }
    }
    for (size_t i = rehearsal->replaced_runs; chosen && i < version->run_count; i++)
        *stays |= run_attachment(version->runs[i], ATTACHMENT_CODEBOOK) == chosen;
    return chosen;
}

static int make_passes(struct run_writer *writer, const struct rehearsal *rehearsal,
                       struct error *error)
{
    for (;;) {
        int r = rehearsal->pass(rehearsal->context, error);

        if (r >= 0)
            r = trainer_end_pass(writer->trainer);
        if (r <= 0)
            return r;
    }
}

static int store_learned(struct run_writer *writer, struct error *error)
{
    uint64_t offset;
    int r = image_new(writer->context->images, writer->overdraw, &writer->codebook, error);

    if (r == 0)
        r = image_append(writer->codebook, buffer_span(&writer->learned), &offset, error);
    return r < 0 ? r : image_seal(writer->codebook, error);
}

int run_writer_learn(struct run_writer *writer, const struct rehearsal *rehearsal,
                     struct error *error)
{
    struct training training = {rehearsal->width, rehearsal->memory, .grant = rehearsal->grant};
    struct image *earlier = earlier_codebook(rehearsal, &training.earlier_stays);

    if (earlier && image_pin(earlier, 0, error) < 0)
        return -EIO;
    if (earlier)
        training.earlier = image_bytes(earlier);

    int r = trainer_new(&training, &writer->trainer);

    if (r == 0)
        r = make_passes(writer, rehearsal, error);
    if (r == 0)
        writer->encoder = trainer_take(writer->trainer, &writer->learned);
    trainer_free(TAKE(writer->trainer));

    if (!writer->encoder)
        return r == -ENOMEM ? 0 : r;
    if (writer->learned.size > 0)
        return store_learned(writer, error);
    writer->codebook = image_ref(earlier);
    return 0;
}

static int enter(struct run_writer *writer, const struct packed *packed, uint64_t offset)
{
    HOLD(&writer->lock);
    char *entry = buffer_extend(&writer->entries, RUN_ENTRY_SIZE);

    if (!entry)
        return -ENOMEM;
    store64(entry + RUN_ENTRY_OFFSET, offset);
    store64(entry + RUN_ENTRY_BYTES, packed->bytes.size);
    store64(entry + RUN_ENTRY_CHECKSUM, shard_stated_checksum(packed->bytes.data));
    store32(entry + RUN_ENTRY_REGION, region_pack(packed->region));
    store32(entry + RUN_ENTRY_ROWS, packed->rows);
    writer->key_bytes += packed->key_bytes;
    writer->value_bytes += packed->value_bytes;
    return 0;
}

int run_writer_add(struct run_writer *writer, struct packer *packer, struct rows *rows,
                   struct region region, struct error *error)
{
    struct packed packed;
    uint64_t offset;
    int r;

    if (rows->count == 0)
        return 0;
    if (writer->trainer) {
        r = trainer_add(writer->trainer, rows->keys, rows->values, rows->count,
                        writer->expected_rows);
        return r < 0 ? r : r == 0 ? RUN_WRITER_ENOUGH : 0;
    }
    if (pack(packer, rows, region, writer->seed, writer->encoder, &packed) < 0)
        return error_memory(error);
    r = image_append(writer->image, packed.bytes, &offset, error);
    if (r < 0)
        return r;
    return enter(writer, &packed, offset) < 0 ? error_memory(error) : 0;
}

ALWAYS_INLINE bool entry_less(const void *a, const void *b, UNUSED size_t size)
{
    return run_entry_rank(a) < run_entry_rank(b);
}

int run_writer_end(struct run_writer *writer, uint64_t dead_bytes, struct run **run,
                   struct error *error)
{
    struct attachment codebook = {ATTACHMENT_CODEBOOK, writer->codebook};
    struct buffer *tail = &writer->entries;
    size_t count = tail->size / RUN_ENTRY_SIZE;
    uint64_t offset;

    *run = NULL;
    if (count == 0)
        return 0;
    quicksort(tail->data, count, RUN_ENTRY_SIZE, entry_less);

    char *footer = buffer_extend(tail, RUN_FOOTER_SIZE);

    if (!footer)
        return error_memory(error);
    store64(footer + RUN_FOOTER_KEY_BYTES, writer->key_bytes);
    store64(footer + RUN_FOOTER_VALUE_BYTES, writer->value_bytes);
    store64(footer + RUN_FOOTER_DEAD_BYTES, dead_bytes);
    store64(footer + RUN_FOOTER_SHARDS, count);
    store64(footer + RUN_FOOTER_CHECKSUM, run_tail_checksum(buffer_span(tail), writer->seed));

    int r = image_append(writer->image, buffer_span(tail), &offset, error);

    if (r == 0)
        r = image_seal(writer->image, error);
    return r < 0 ? r
                 : run_open(writer->image, writer->seed, &codebook, codebook.image != NULL, run,
                            error);
}
