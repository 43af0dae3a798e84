/* From the images that a stored manifest lists to versions that can be served. */
#include "dict/store/manifest.h"

static size_t attachment_count(const struct manifest_version *version, size_t position)
{
    size_t end = position + 1;

    while (end < version->image_count && version->images[end].kind != MANIFEST_RUN)
        end++;
    return end - position - 1;
}

int manifest_open_run(const struct manifest *manifest, const struct manifest_version *version,
                      size_t position, const struct manifest_origin *origin, struct run **result,
                      struct error *error)
{
    const struct attachment *images = &version->images[position];
    size_t count = attachment_count(version, position);
    int r = 0;

    for (size_t i = 0; r == 0 && i <= count; i++)
        r = origin->fetch(images[i].image, error);
    return r < 0 ? r : run_open(images[0].image, manifest->seed, images + 1, count, result, error);
}

static bool is_made_of(const struct run *run, const struct attachment *images, size_t count)
{
    const struct attachment *attachments;

    if (run_image(run) != images[0].image || run_attachments(run, &attachments) != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (attachments[i].kind != images[1 + i].kind ||
            attachments[i].image != images[1 + i].image)
            return false;
    return true;
}

static struct run *find_run_in(const struct version *opened, const struct attachment *images,
                               size_t count)
{
    for (size_t i = 0; opened && i < opened->run_count; i++)
        if (is_made_of(opened->runs[i], images, count))
            return run_ref(opened->runs[i]);
    return NULL;
}

/* The same run in a version that is open already, so that its shards are verified only once. */
static struct run *find_open_run(const struct manifest *manifest, size_t index, size_t position,
                                 const struct manifest *previous)
{
    const struct attachment *images = &manifest->versions[index]->images[position];
    size_t count = attachment_count(manifest->versions[index], position);
    struct run *run = NULL;

    while (!run && index-- > 0)
        run = find_run_in(manifest->versions[index]->opened, images, count);
    for (size_t i = 0; !run && previous && i < previous->count; i++)
        run = find_run_in(previous->versions[i]->opened, images, count);
    return run;
}

static int open_schema(const struct manifest_version *version, const struct manifest_origin *origin,
                       const struct schema **schema, struct error *error)
{
    int r = schema_parse(buffer_span(&version->schema), schema, error);

    if (r == 0 || r == -ENOMEM)
        return r;

    /* Its record has passed a checksum, so some dictfs did write this. */
    return error_prefix(error, -EPROTO, "%s has a schema from a newer dictfs: ", origin->name);
}

static bool runs_fit_schema(const struct version_parts *parts)
{
    if (parts->run_count == 0)
        return parts->rows == 0;
    return parts->rows > 0 && parts->schema->naming != NAMING_UNBOUND && version_is_indexed(parts);
}

static int open_version(const struct manifest *manifest, size_t index,
                        const struct manifest_origin *origin, struct error *error)
{
    struct manifest_version *version = manifest->versions[index];
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    CLEANUP(freep) struct run **runs = calloc(version->image_count + 1, sizeof(*runs));

    if (!runs)
        return error_memory(error);

    int r = open_schema(version, origin, &schema, error);
    struct version_parts parts = {
        .schema = schema,
        .seed = manifest->seed,
        .number = version->number,
        .rows = version->rows,
        .runs = runs,
    };

    for (size_t i = 0; r == 0 && i < version->image_count; i += 1 + attachment_count(version, i)) {
        struct run **run = &runs[parts.run_count++];

        *run = find_open_run(manifest, index, i, origin->previous);
        if (!*run)
            r = manifest_open_run(manifest, version, i, origin, run, error);
    }
    if (r == 0 && !runs_fit_schema(&parts))
        r = error_set(error, -EIO, "%s is damaged: a schema does not fit its rows", origin->name);
    if (r == 0)
        r = version_new(&parts, &version->opened, error);
    for (size_t i = 0; i < parts.run_count; i++)
        run_unref(runs[i]);
    return r;
}

int manifest_open(const struct manifest *manifest, const struct manifest_origin *origin,
                  struct error *error)
{
    for (size_t i = 0; i < manifest->count; i++) {
        struct manifest_version *version = manifest->versions[i];
        int r = version->opened || version->failure ? 0 : open_version(manifest, i, origin, error);

        if (r == -EIO || r == -EPROTO) {
            version->failure = strdup(error->message);
            r = version->failure ? 0 : error_memory(error);
        }
        if (r < 0)
            return r;
    }
    return 0;
}
