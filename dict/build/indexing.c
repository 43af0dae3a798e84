#include "dict/build/indexing.h"

#include "dict/build/range_build.h"
#include "dict/build/run_cells.h"
#include "dict/build/sorted_build.h"
#include "dict/index/sorted.h"

/* One attachment that a run should have. */
struct need {
    const struct indexing *indexing;
    const struct schema *schema;
    struct run *run;
    enum attachment_kind kind;
    const struct column *column;
};

struct attachment_maker {
    /* Whether an image of the kind meets the need. */
    bool (*serves)(const struct need *need, const struct image *image);

    /* Writes and seals a new image. */
    int (*build)(const struct need *need, struct image *image, struct error *error);
};

static bool ranges_serve(UNUSED const struct need *need, const struct image *image)
{
    return range_index_has_links(image);
}

static int build_ranges(const struct need *need, struct image *image, struct error *error)
{
    const struct indexing *indexing = need->indexing;

    return range_index_build(indexing->context, indexing->grant, need->schema, need->run, image,
                             error);
}

static bool sorted_serves(const struct need *need, const struct image *image)
{
    struct sorted_index index;
    struct error ignored;

    return sorted_index_view(need->run, image, &index, &ignored) == 0 &&
           index.column == need->column - need->schema->columns;
}

static int build_sorted(const struct need *need, struct image *image, struct error *error)
{
    return sorted_index_build(need->indexing, need->schema, need->column, need->run, image, error);
}

static bool lengths_serve(UNUSED const struct need *need, UNUSED const struct image *image)
{
    return true;
}

static int build_lengths(const struct need *need, struct image *image, struct error *error)
{
    struct grant *grant = need->indexing->grant;
    CLEANUP(lengths_free) struct lengths lengths = {.bits.grant = grant};
    CLEANUP(buffer_free) struct buffer bytes = {.grant = grant};
    CLEANUP(run_cells_free)
    struct run_cells rows = {need->schema, need->column, need->run,
                             .end = run_shard_count(need->run), .scratch.grant = grant};
    uint64_t offset;
    int count;

    while ((count = run_cells_next(&rows, error)) > 0)
        for (int i = 0; i < count; i++)
            lengths_add(&lengths, length_of(need->column, rows.cells[i]));
    if (count < 0)
        return count;
    lengths_write(&lengths, need->run, &bytes);
    if (bytes.failed)
        return error_memory(error);
    return image_append(image, buffer_span(&bytes), &offset, error) ?: image_seal(image, error);
}

static const struct attachment_maker makers[ATTACHMENT_KINDS_END] = {
    [ATTACHMENT_RANGES] = {ranges_serve, build_ranges},
    [ATTACHMENT_SORTED] = {sorted_serves, build_sorted},
    [ATTACHMENT_LENGTHS] = {lengths_serve, build_lengths},
};

/* What a run is to have. It holds references. */
struct attachments {
    struct buffer list;
    size_t count;
    size_t built;
};

static void attachments_free(struct attachments *attachments)
{
    for (size_t i = 0; i < attachments->count; i++)
        image_unref(((struct attachment *)attachments->list.data)[i].image);
    buffer_free(&attachments->list);
}

/* Takes over the image's reference. */
static int attachments_add(struct attachments *attachments, struct attachment attachment,
                           struct error *error)
{
    struct attachment *added = buffer_extend(&attachments->list, sizeof(*added));

    if (!added) {
        image_unref(attachment.image);
        return error_memory(error);
    }
    *added = attachment;
    attachments->count++;
    return 0;
}

/* An attachment that is no index belongs to the rows, whatever the schema says. */
static int keep_others(const struct run *run, struct attachments *attachments, struct error *error)
{
    const struct attachment *had;
    size_t count = run_attachments(run, &had);
    int r = 0;

    for (size_t i = 0; r == 0 && i < count; i++)
        if (!makers[had[i].kind].build)
            r = attachments_add(attachments,
                                (struct attachment){had[i].kind, image_ref(had[i].image)}, error);
    return r;
}

static int meet(const struct need *need, struct attachments *attachments, struct error *error)
{
    const struct attachment_maker *maker = &makers[need->kind];
    CLEANUP(image_unrefp) struct image *image = NULL;
    const struct attachment *had;
    size_t count = run_attachments(need->run, &had);

    for (size_t i = 0; !image && i < count; i++)
        if (had[i].kind == need->kind && maker->serves(need, had[i].image))
            image = image_ref(had[i].image);
    if (!image) {
        const struct indexing *indexing = need->indexing;
        int r = cancel_check(indexing->cancel, error)
                    ?: image_new(indexing->context->images, indexing->overdraw, &image, error)
                    ?: maker->build(need, image, error) ?: run_check(need->run, error);

        if (r < 0)
            return r;
        attachments->built++;
    }
    return attachments_add(attachments, (struct attachment){need->kind, TAKE(image)}, error);
}

int run_index(const struct indexing *indexing, const struct schema *schema, struct run **run,
              struct error *error)
{
    CLEANUP(attachments_free) struct attachments wanted = {.count = 0};
    struct need need = {indexing, schema, *run, ATTACHMENT_RANGES, NULL};
    const struct attachment *had;
    struct run *twin;
    int r = keep_others(*run, &wanted, error);

    if (r == 0 && schema_has_ranges(schema))
        r = meet(&need, &wanted, error);
    need.kind = ATTACHMENT_LENGTHS;
    need.column = schema->matching;
    if (r == 0 && need.column)
        r = meet(&need, &wanted, error);
    need.kind = ATTACHMENT_SORTED;
    for (size_t i = 0; r == 0 && i < schema->part_count + schema->value_count; i++) {
        need.column = schema_shown(schema, i);
        if (schema_sorts_by(schema, need.column))
            r = meet(&need, &wanted, error);
    }
    if (r < 0 || (wanted.built == 0 && wanted.count == run_attachments(*run, &had)))
        return r;
    r = run_open(run_image(*run), run_seed(*run), (struct attachment *)wanted.list.data,
                 wanted.count, &twin, error);
    if (r < 0)
        return r;
    run_unref(*run);
    *run = twin;
    return 0;
}

int version_index(const struct indexing *indexing, struct version **version, struct error *error)
{
    struct version_parts parts = version_parts(*version);
    CLEANUP(freep) struct run **runs = calloc(parts.run_count + 1, sizeof(struct run *));
    struct version *next = NULL;
    bool changed = false;
    int r = 0;

    if (!runs)
        return error_memory(error);
    for (size_t i = 0; r == 0 && i < parts.run_count; i++) {
        runs[i] = run_ref(parts.runs[i]);
        r = run_index(indexing, parts.schema, &runs[i], error);
        changed |= runs[i] != parts.runs[i];
    }
    parts.runs = runs;
    if (r == 0 && changed)
        r = version_new(&parts, &next, error);
    for (size_t i = 0; i < parts.run_count; i++)
        run_unref(runs[i]);
    if (next) {
        version_unref(*version);
        *version = next;
    }
    return r;
}
