#include "loader/snapshot/snapshot_view.h"

#include "loader/snapshot/snapshot_format.h"

/* The runs that are open so far, and the attachments of the next one. */
struct opening {
    struct snapshot_header header;
    struct attachment *images; /* one for each entry */
    struct run **runs;         /* filled from the end, since a version has the newest first */
    size_t run_count;
};

static void opening_free(struct opening *opening)
{
    for (size_t i = 0; opening->images && opening->runs && i < opening->header.entry_count; i++) {
        image_unref(opening->images[i].image);
        run_unref(opening->runs[i]);
    }
    free(opening->images);
    free((void *)opening->runs);
    snapshot_header_free(&opening->header);
}

/* Opens the run of entry `last`, whose attachments are the entries from `first` on. */
static int open_run(struct opening *opening, size_t first, size_t last, struct error *error)
{
    const struct snapshot_header *header = &opening->header;
    const struct snapshot_entry *entry = &header->entries[last];
    struct image *image = opening->images[last].image;

    if (load64(image->data + image->size - sizeof(uint64_t)) != entry->checksum)
        return snapshot_damaged(entry->offset, "a run is not the one that its header lists", error);
    return run_open(image, header->seed, opening->images + first, last - first,
                    &opening->runs[header->entry_count - ++opening->run_count], error);
}

static int open_images(struct opening *opening, struct image *file, struct error *error)
{
    size_t count = opening->header.entry_count, first = 0;
    int r = 0;

    opening->images = calloc(count + 1, sizeof(*opening->images));
    opening->runs = calloc(count + 1, sizeof(struct run *));
    if (!opening->images || !opening->runs)
        return error_memory(error);
    for (size_t i = 0; r == 0 && i < count; i++) {
        const struct snapshot_entry *entry = &opening->header.entries[i];

        opening->images[i].kind = entry->kind;
        if (entry->first < i)
            opening->images[i].image = image_ref(opening->images[entry->first].image);
        else
            r = image_slice(file, entry->offset, entry->size, &opening->images[i].image, error);
        if (r == 0 && entry->kind == SNAPSHOT_RUN) {
            r = open_run(opening, first, i, error);
            first = i + 1;
        }
    }
    return r;
}

int snapshot_view(struct image *file, struct version **result, struct error *error)
{
    CLEANUP(opening_free) struct opening opening = {.images = NULL};
    const struct snapshot_header *header = &opening.header;
    int r = snapshot_header_read(&opening.header, image_bytes(file), error);

    if (r == 0 && header->format == 1)
        return error_set(error, -ENOTSUP, "a snapshot of format 1 cannot be read in place");
    if (r == 0)
        r = open_images(&opening, file, error);
    if (r != 0)
        return r;

    struct version_parts parts = {
        .schema = header->schema,
        .seed = header->seed,
        .rows = header->rows,
        .run_count = opening.run_count,
        .runs = opening.runs + header->entry_count - opening.run_count,
    };

    if (!version_is_indexed(&parts))
        return snapshot_damaged(0, "its indexes do not fit its schema", error);
    return version_new(&parts, result, error);
}
