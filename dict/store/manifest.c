#include "dict/store/manifest.h"

#include "dict/store/journal.h"
#include "dict/store/stored_image.h"

/* Bounds on what a journal may state, far beyond anything real. */
#define MOST_IMAGES (64 * KIB)
#define MOST_IMAGE_SIZE (UINT64_C(1) << 46)

/* How a schema or an image is given. These values are stored. */
enum source {
    SOURCE_PREVIOUS = 0, /* as in the dictionary's previous manifest */
    SOURCE_INLINE = 1,
    SOURCE_FILE = 2,
};

/* The fields that are stored as plain numbers, in order. */
static const size_t number_fields[] = {
    offsetof(struct manifest, seed),
    offsetof(struct manifest, number),
    offsetof(struct manifest, rows),
    offsetof(struct manifest, facts.loads),
    offsetof(struct manifest, facts.last_load.time),
    offsetof(struct manifest, facts.last_load.rows),
    offsetof(struct manifest, facts.last_load.duplicates),
    offsetof(struct manifest, facts.last_load.skipped),
    offsetof(struct manifest, facts.last_load.nanoseconds),
    offsetof(struct manifest, facts.last_load.spilled_bytes),
};

static struct manifest *allocate(size_t image_count)
{
    struct manifest *manifest = calloc(1, sizeof(*manifest) + image_count * sizeof(struct image *));

    if (manifest)
        manifest->image_count = image_count;
    return manifest;
}

void manifest_free(struct manifest *manifest)
{
    if (!manifest)
        return;
    for (size_t i = 0; i < manifest->image_count; i++)
        image_unref(manifest->images[i]);
    buffer_free(&manifest->schema);
    free(manifest);
}

static int hand_over(struct manifest **manifest, struct manifest **result, struct error *error)
{
    if ((*manifest)->schema.failed)
        return error_memory(error);
    *result = TAKE(*manifest);
    return 0;
}

int manifest_new(uint64_t id, const struct dictionary_facts *facts, const struct version *version,
                 struct manifest **result, struct error *error)
{
    struct image *ranges =
        version->ranges ? run_attachment(version->runs[0], ATTACHMENT_RANGES) : NULL;
    CLEANUP(manifest_freep)
    struct manifest *manifest = allocate(version->run_count + (ranges != NULL));

    if (!manifest)
        return error_memory(error);
    manifest->id = id;
    manifest->seed = version->seed;
    manifest->number = version->number;
    manifest->rows = version->rows;
    manifest->facts = *facts;
    manifest->run_count = version->run_count;
    for (size_t i = 0; i < version->run_count; i++)
        manifest->images[i] = image_ref(run_image(version->runs[i]));
    if (ranges)
        manifest->images[version->run_count] = image_ref(ranges);
    schema_format(version->schema, &manifest->schema);
    return hand_over(&manifest, result, error);
}

int manifest_copy(const struct manifest *manifest, struct manifest **result, struct error *error)
{
    CLEANUP(manifest_freep) struct manifest *copy = allocate(manifest->image_count);

    if (!copy)
        return error_memory(error);
    *copy = *manifest;
    for (size_t i = 0; i < manifest->image_count; i++)
        copy->images[i] = image_ref(manifest->images[i]);
    copy->schema = (struct buffer){.data = NULL};
    buffer_put(&copy->schema, buffer_span(&manifest->schema));
    return hand_over(&copy, result, error);
}

static void write_bytes(struct buffer *out, struct span bytes)
{
    varint_put(out, bytes.size);
    buffer_put(out, bytes);
}

static struct span read_bytes(struct unpacker *in, size_t most)
{
    size_t size = unpack_varint(in, most);
    const char *data = unpack_bytes(in, size);

    return (struct span){data, in->failed ? 0 : size};
}

static void write_image(const struct image *image, const struct manifest *previous,
                        struct buffer *out)
{
    for (size_t i = 0; previous && i < previous->image_count; i++) {
        if (previous->images[i] == image) {
            varint_put(out, SOURCE_PREVIOUS);
            varint_put(out, i);
            return;
        }
    }
    if (image_is_file(stored(image))) {
        varint_put(out, SOURCE_FILE);
        varint_put(out, stored(image)->file.id);
        varint_put(out, image->size);
    } else {
        varint_put(out, SOURCE_INLINE);
        write_bytes(out, image_bytes(image));
    }
}

void manifest_write(const struct manifest *manifest, const struct manifest *previous,
                    struct buffer *out)
{
    struct span schema = buffer_span(&manifest->schema);
    bool same_schema = previous && span_equal(schema, buffer_span(&previous->schema));

    varint_put(out, manifest->image_count);
    varint_put(out, manifest->run_count);
    for (size_t i = 0; i < ARRAY_SIZE(number_fields); i++)
        varint_put(out, *(const uint64_t *)((const char *)manifest + number_fields[i]));
    varint_put(out, manifest->facts.access.owner);
    varint_put(out, manifest->facts.access.group);
    varint_put(out, manifest->facts.access.mode);
    write_bytes(out, span_of(manifest->facts.name));
    varint_put(out, same_schema ? SOURCE_PREVIOUS : SOURCE_INLINE);
    if (!same_schema)
        write_bytes(out, schema);
    for (size_t i = 0; i < manifest->image_count; i++)
        write_image(manifest->images[i], previous, out);
}

static int read_tiny(struct engine *engine, struct span bytes, struct image **image,
                     struct error *error)
{
    uint64_t offset;
    int r = image_new(engine, true, image, error);

    if (r == 0)
        r = image_append(*image, bytes, &offset, error);
    return r < 0 ? r : image_seal(*image, error);
}

static int read_image(struct engine *engine, struct unpacker *in, const struct manifest *previous,
                      struct image **image, struct error *error)
{
    uint64_t source = unpack_varint(in, SOURCE_FILE);

    if (source == SOURCE_INLINE)
        return read_tiny(engine, read_bytes(in, IMAGE_TINY), image, error);

    uint64_t which = unpack_varint(in, UINT64_MAX);

    if (source == SOURCE_FILE)
        return image_file_adopt(engine, which, unpack_varint(in, MOST_IMAGE_SIZE), image, error);
    if (!previous || which >= previous->image_count)
        return -EBADMSG;
    *image = image_ref(previous->images[which]);
    return 0;
}

static void read_facts(struct unpacker *in, struct manifest *manifest)
{
    struct dictionary_facts *facts = &manifest->facts;

    for (size_t i = 0; i < ARRAY_SIZE(number_fields); i++)
        *(uint64_t *)((char *)manifest + number_fields[i]) = unpack_varint(in, UINT64_MAX);
    facts->access.owner = (uid_t)unpack_varint(in, UINT32_MAX);
    facts->access.group = (gid_t)unpack_varint(in, UINT32_MAX);
    facts->access.mode = (mode_t)unpack_varint(in, UINT32_MAX);

    struct span name = read_bytes(in, NAME_MAX);

    memcpy(facts->name, name.data, name.size);
    in->failed |= name.size == 0 || strcspn(facts->name, "/") != name.size;
}

int manifest_read(struct engine *engine, struct unpacker *in, uint64_t id,
                  const struct manifest *previous, struct manifest **result, struct error *error)
{
    CLEANUP(manifest_freep) struct manifest *manifest = allocate(unpack_varint(in, MOST_IMAGES));

    if (!manifest)
        return error_memory(error);
    manifest->id = id;
    manifest->run_count = unpack_varint(in, manifest->image_count);
    read_facts(in, manifest);
    if (unpack_varint(in, SOURCE_INLINE) == SOURCE_INLINE)
        buffer_put(&manifest->schema, read_bytes(in, SIZE_MAX));
    else if (previous)
        buffer_put(&manifest->schema, buffer_span(&previous->schema));
    else
        return -EBADMSG;

    for (size_t i = 0; i < manifest->image_count && !in->failed; i++) {
        int r = read_image(engine, in, previous, &manifest->images[i], error);

        if (r < 0)
            return r;
    }
    return in->failed ? -EBADMSG : hand_over(&manifest, result, error);
}

uint64_t manifest_weight(const struct manifest *manifest)
{
    uint64_t weight = sizeof(*manifest) + manifest->schema.size;

    for (size_t i = 0; i < manifest->image_count; i++)
        weight += image_is_file(stored(manifest->images[i])) ? 0 : manifest->images[i]->size;
    return weight;
}

void manifest_keep_files(const struct manifest *manifest, bool kept)
{
    for (size_t i = 0; i < manifest->image_count; i++)
        if (image_is_file(stored(manifest->images[i])))
            stored(manifest->images[i])->file.kept = kept;
}

static bool fits_schema(const struct manifest *manifest, const struct schema *schema)
{
    bool filled = manifest->run_count > 0;

    if (filled && schema->naming == NAMING_UNBOUND)
        return false;
    return filled == (manifest->rows > 0) &&
           manifest->image_count == manifest->run_count + (filled && schema_has_ranges(schema));
}

int manifest_open_run(const struct manifest *manifest, struct image *image, struct run **result,
                      struct error *error)
{
    bool indexed = manifest->image_count > manifest->run_count;
    struct attachment ranges = {ATTACHMENT_RANGES, manifest->images[manifest->image_count - 1]};
    int r = image_map(image, error);

    if (r == 0 && indexed)
        r = image_map(ranges.image, error);
    return r < 0 ? r : run_open(image, manifest->seed, &ranges, indexed, result, error);
}

int manifest_open(const struct manifest *manifest, const struct folder *folder,
                  struct version **result, struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    CLEANUP(freep) struct run **runs = calloc(manifest->run_count + 1, sizeof(*runs));

    if (!runs)
        return error_memory(error);

    int r = schema_parse(buffer_span(&manifest->schema), &schema, error);

    if (r == -ENOMEM)
        return r;
    if (r < 0 || !fits_schema(manifest, schema))
        return folder_damaged(folder, JOURNAL_NAME, "a schema does not fit its rows", error);

    struct version_parts parts = {
        .schema = schema,
        .seed = manifest->seed,
        .number = manifest->number,
        .rows = manifest->rows,
        .run_count = manifest->run_count,
        .runs = runs,
    };

    for (size_t i = 0; r == 0 && i < manifest->run_count; i++)
        r = manifest_open_run(manifest, manifest->images[i], &runs[i], error);
    if (r == 0)
        r = version_new(&parts, result, error);
    for (size_t i = 0; i < manifest->run_count; i++)
        run_unref(runs[i]);
    return r;
}
