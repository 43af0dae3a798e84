#include "dict/store/manifest.h"

struct manifest *manifest_allocate(size_t count)
{
    struct manifest *manifest = calloc(1, sizeof(*manifest) + count * sizeof(*manifest->versions));

    if (manifest) {
        manifest->references = 1;
        manifest->count = count;
    }
    return manifest;
}

struct manifest_version *manifest_version_allocate(size_t image_count)
{
    struct manifest_version *version =
        calloc(1, sizeof(*version) + image_count * sizeof(*version->images));

    if (version) {
        version->references = 1;
        version->image_count = image_count;
    }
    return version;
}

struct manifest_version *manifest_version_ref(struct manifest_version *version)
{
    version->references++;
    return version;
}

static void manifest_version_unref(struct manifest_version *version)
{
    if (!version || --version->references > 0)
        return;
    version_unref(version->opened);
    for (size_t i = 0; i < version->image_count; i++)
        image_unref(version->images[i].image);
    buffer_free(&version->schema);
    free(version->failure);
    free(version);
}

struct manifest *manifest_ref(const struct manifest *manifest)
{
    struct manifest *counted = (struct manifest *)manifest;

    counted->references++;
    return counted;
}

void manifest_unref(struct manifest *manifest)
{
    if (!manifest || --manifest->references > 0)
        return;
    for (size_t i = 0; i < manifest->count; i++)
        manifest_version_unref(manifest->versions[i]);
    free(manifest);
}

/* A manifest of the same dictionary, with room for `count` versions. */
static struct manifest *copy_identity(const struct manifest *manifest, size_t count)
{
    struct manifest *copy = manifest_allocate(count);

    if (copy) {
        copy->id = manifest->id;
        copy->seed = manifest->seed;
        copy->access = manifest->access;
        memcpy(copy->name, manifest->name, sizeof(copy->name));
    }
    return copy;
}

struct manifest *manifest_copy(const struct manifest *manifest)
{
    struct manifest *copy = copy_identity(manifest, manifest->count);

    for (size_t i = 0; copy && i < manifest->count; i++)
        copy->versions[i] = manifest_version_ref(manifest->versions[i]);
    return copy;
}

static size_t count_images(const struct version *version)
{
    const struct attachment *attachments;
    size_t count = version->run_count;

    for (size_t i = 0; i < version->run_count; i++)
        count += run_attachments(version->runs[i], &attachments);
    return count;
}

static void list_images(const struct version *version, struct attachment *images)
{
    for (size_t i = 0; i < version->run_count; i++) {
        const struct attachment *attachments;
        size_t count = run_attachments(version->runs[i], &attachments);

        *images++ = (struct attachment){MANIFEST_RUN, image_ref(run_image(version->runs[i]))};
        for (size_t j = 0; j < count; j++)
            *images++ = (struct attachment){attachments[j].kind, image_ref(attachments[j].image)};
    }
}

/* `before` is the version that it follows, or NULL. */
static struct manifest_version *describe(struct version *version,
                                         const struct manifest_version *before)
{
    struct manifest_version *described = manifest_version_allocate(count_images(version));

    if (!described)
        return NULL;
    described->number = version->number;
    described->rows = version->rows;
    described->opened = version_ref(version);
    list_images(version, described->images);
    if (before) {
        described->loads = before->loads;
        described->last_load = before->last_load;
    }
    if (before && before->opened && before->opened->schema == version->schema)
        buffer_put(&described->schema, buffer_span(&before->schema));
    else
        schema_format(version->schema, &described->schema);
    if (!described->schema.failed)
        return described;
    manifest_version_unref(described);
    return NULL;
}

struct manifest *manifest_first(uint64_t id, struct version *version)
{
    CLEANUP(manifest_unrefp) struct manifest *manifest = manifest_allocate(1);

    if (!manifest)
        return NULL;
    manifest->id = id;
    manifest->seed = version->seed;
    manifest->versions[0] = describe(version, NULL);
    return manifest->versions[0] ? TAKE(manifest) : NULL;
}

int manifest_advance(const struct manifest *manifest, const struct manifest_step *step,
                     struct manifest **result, struct error *error)
{
    size_t first_kept = step->keeps_current ? 0 : 1;
    size_t kept = MIN(manifest->count - first_kept, step->version->schema->keep);
    CLEANUP(manifest_unrefp) struct manifest *next = copy_identity(manifest, 1 + kept);

    if (next)
        next->versions[0] = describe(step->version, manifest->versions[0]);
    if (!next || !next->versions[0])
        return error_memory(error);
    if (step->load) {
        next->versions[0]->loads++;
        next->versions[0]->last_load = *step->load;
    }
    for (size_t i = 0; i < kept; i++)
        next->versions[1 + i] = manifest_version_ref(manifest->versions[first_kept + i]);
    *result = TAKE(next);
    return 0;
}

int manifest_replace(struct manifest *manifest, size_t position, struct version *version,
                     struct error *error)
{
    struct manifest_version *described = describe(version, manifest->versions[position]);

    if (!described)
        return error_memory(error);
    manifest_version_unref(manifest->versions[position]);
    manifest->versions[position] = described;
    return 0;
}

static bool is_alike(const struct manifest_version *a, const struct manifest_version *b)
{
    if (a->number != b->number || a->rows != b->rows || a->image_count != b->image_count ||
        !span_equal(buffer_span(&a->schema), buffer_span(&b->schema)))
        return false;
    for (size_t i = 0; i < a->image_count; i++)
        if (a->images[i].kind != b->images[i].kind || a->images[i].image != b->images[i].image)
            return false;
    return true;
}

void manifest_inherit(struct manifest *manifest, const struct manifest *previous)
{
    for (size_t i = 0, j = 0; i < manifest->count; i++) {
        struct manifest_version **version = &manifest->versions[i];

        while (j + 1 < previous->count && previous->versions[j]->number > (*version)->number)
            j++;
        if (previous->versions[j]->opened && is_alike(previous->versions[j], *version)) {
            manifest_version_unref(*version);
            *version = manifest_version_ref(previous->versions[j]);
        }
    }
}

static int compare_addresses(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t) * (const struct image *const *)a,
              y = (uintptr_t) * (const struct image *const *)b;

    return (x > y) - (x < y);
}

/* The bytes of the distinct images of the first `count` versions. */
static int64_t distinct_bytes(const struct manifest *manifest, size_t count)
{
    CLEANUP(buffer_free) struct buffer list = {0};
    int64_t bytes = 0;

    FOR_EACH_IMAGE (at, manifest, 0, count)
        buffer_put(&list, (struct span){(const char *)&at->image, sizeof(struct image *)});
    if (list.failed || list.size == 0)
        return buffer_status(&list);

    const struct image **images = (const struct image **)list.data;
    size_t image_count = list.size / sizeof(struct image *);

    qsort(images, image_count, sizeof(struct image *), compare_addresses);
    for (size_t i = 0; i < image_count; i++)
        if (i == 0 || images[i] != images[i - 1])
            bytes += (int64_t)images[i]->size;
    return bytes;
}

int64_t manifest_kept_bytes(const struct manifest *manifest)
{
    if (manifest->count == 1)
        return 0;

    int64_t all = distinct_bytes(manifest, manifest->count), current = distinct_bytes(manifest, 1);

    return all < 0 || current < 0 ? -ENOMEM : all - current;
}

int manifest_version_at(const struct manifest *manifest, size_t position, struct version **result,
                        struct error *error)
{
    const struct manifest_version *version = manifest->versions[position];

    *result = version->opened;
    return version->opened ? 0 : error_set(error, -EIO, "%s", version->failure);
}
