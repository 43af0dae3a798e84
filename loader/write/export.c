/*
 * An export is a window that slides over a file that never exists whole. Text can only be made from
 * the start of a shard on, and without a layout only from the first. So the window keeps a little
 * of what was read, for readers that step back.
 */
#include "loader/write/export.h"

#include "loader/snapshot/snapshot.h"
#include "loader/text/reading.h"
#include "loader/write/changes.h"

#define LOOK_BACK (64 * KIB)
#define MEASURING_STEP MIB
#define FETCHED_ROWS 128
#define ROWS_TSV 2 /* its number among the files */

struct export
{
    const struct export_file *file;
    struct version *version;
    struct grant grant;
    struct buffer window;
    struct snapshot_writer *snapshot;
    struct scan *scan; /* of a selection, in place of `cursor` */
    bool selects_all;
    struct changes *changes; /* of changes.tsv, in place of `cursor` */

    struct export_cache *cache; /* or NULL */
    struct text_layout *layout; /* from the cache, or NULL */

    uint64_t header_size, window_offset;
    bool started, ended;
    struct version_cursor cursor;
    size_t fetched, rendered;
    struct arena scratch; /* for the keys */
    struct cell keys[FETCHED_ROWS];
    struct hit hits[FETCHED_ROWS];
};

struct export_file {
    const char *name;
    int (*measure)(struct export *export, const struct measuring *measuring, uint64_t *size,
                   struct error *error);

    /* Makes the window hold the bytes from `offset` to `end`, as far as the file goes. */
    int (*cover)(struct export *export, uint64_t offset, uint64_t end, struct error *error);

    const struct notation *notation;
    const struct notation *with_escapes; /* if `escapes yes` makes a difference */
    const char *before_header;           /* NULL for no header */
};

static const struct export_file files[EXPORT_FILES];

static const struct notation *notation_of(const struct export *export)
{
    const struct export_file *file = export->file;
    bool escapes = reading_has_escapes(export->version->schema);

    return escapes && file->with_escapes ? file->with_escapes : file->notation;
}

static uint64_t window_end(const struct export *export)
{
    return export->window_offset + export->window.size;
}

static void text_start(struct export *export)
{
    buffer_clear(&export->window);
    export->window_offset = 0;
    export->started = true;
    export->ended = false;
    export->cursor = (struct version_cursor){.version = export->version};
    export->fetched = export->rendered = 0;
    if (export->scan)
        scan_rewind(export->scan);
    if (export->changes)
        changes_rewind(export->changes);
    if (export->file->before_header) {
        buffer_put(&export->window, span_of(export->file->before_header));
        render_header(notation_of(export), export->version->schema, &export->window);
    }
    export->header_size = export->window.size;
}

static struct text_layout **cache_place(const struct export *export)
{
    return &export->cache->layouts[export->file - files];
}

static void move_window(struct export *export, uint64_t offset)
{
    if (offset <= window_end(export))
        return;
    buffer_clear(&export->window);
    export->window_offset = offset;
}

/* Skips the shards between the window and `offset`, if the layout is known. */
static void text_skip(struct export *export, uint64_t offset)
{
    if (!export->layout && export->cache) {
        CLEANUP(text_layout_unrefp)
        struct text_layout *cached = export_cache_get(export->cache, cache_place(export));

        if (cached && text_layout_fits(cached, export->version))
            export->layout = TAKE(cached);
    }
    if (!export->layout || export->window.failed)
        return;

    struct version_cursor cursor = {.version = export->version};
    uint64_t start = export->header_size +
                     text_layout_seek(export->layout, offset - export->header_size, &cursor);

    if (start <= window_end(export))
        return;
    move_window(export, start);
    export->cursor = cursor;
    export->fetched = export->rendered = 0;
}

/* Renders the fetched rows, or fetches more, stopping once the window reaches `end`. */
static int text_advance(struct export *export, uint64_t end, struct error *error)
{
    const struct notation *notation = notation_of(export);

    if (export->rendered == export->fetched) {
        int r = export->scan ? scan_next(export->scan, export->keys, export->hits, FETCHED_ROWS,
                                         &export->scratch, error)
                             : version_next(&export->cursor, export->keys, export->hits,
                                            FETCHED_ROWS, &export->scratch, error);

        if (r < 0)
            return r;
        export->fetched = (size_t)r;
        export->rendered = 0;
        export->ended = r == 0;
    }
    while (export->rendered < export->fetched && window_end(export) < end) {
        size_t i = export->rendered++;

        render_row(notation, export->version->schema, export->keys[i], &export->hits[i],
                   &export->window);
    }
    return 0;
}

static int changes_advance(struct export *export, uint64_t end, struct error *error)
{
    int r = changes_next(export->changes, &export->window, (size_t)(end - export->window_offset),
                         error);

    export->ended = r == 0;
    return r < 0 ? r : changes_check(export->changes, error);
}

static int text_cover(struct export *export, uint64_t offset, uint64_t end, struct error *error)
{
    uint64_t kept_from = offset - MIN(offset, LOOK_BACK);
    int r = 0;

    if (!export->started || offset < export->window_offset)
        text_start(export);
    if (kept_from > window_end(export) && export->changes)
        move_window(export, changes_skip(export->changes, window_end(export), kept_from));
    else if (kept_from > window_end(export) && !export->scan)
        text_skip(export, kept_from);
    while (r == 0 && !export->ended && !export->window.failed && window_end(export) < end) {
        if (kept_from > export->window_offset) {
            size_t dropped = (size_t)(MIN(kept_from, window_end(export)) - export->window_offset);

            buffer_consume(&export->window, dropped);
            export->window_offset += dropped;
        }
        r = (export->changes ? changes_advance : text_advance)(
            export, MIN(end, window_end(export) + LOOK_BACK), error);
    }
    return r;
}

static int text_measure(struct export *export, const struct measuring *measuring, uint64_t *size,
                        struct error *error)
{
    CLEANUP(text_layout_unrefp)
    struct text_layout *cached = export_cache_get(export->cache, cache_place(export));

    if (cached && text_layout_fits(cached, export->version)) {
        export->layout = TAKE(cached);
    } else {
        int r =
            text_layout_new(export->version, (struct line_measure){.notation = notation_of(export)},
                            cached, measuring, &export->layout, error);

        if (r < 0)
            return r;
        export_cache_set(export->cache, cache_place(export), export->layout);
    }
    text_start(export);
    *size = export->header_size + text_layout_size(export->layout);
    return export->window.failed ? error_memory(error) : 0;
}

static int snapshot_start(struct export *export, struct error *error)
{
    return export->snapshot ? 0 : snapshot_writer_new(export->version, &export->snapshot, error);
}

static int snapshot_measure(struct export *export, UNUSED const struct measuring *measuring,
                            uint64_t *size, struct error *error)
{
    int r = snapshot_start(export, error);

    if (r == 0)
        *size = snapshot_writer_size(export->snapshot);
    return r;
}

static int snapshot_cover(struct export *export, uint64_t offset, uint64_t end, struct error *error)
{
    int r = snapshot_start(export, error);

    buffer_clear(&export->window);
    export->window_offset = offset;
    if (r < 0)
        return r;
    return snapshot_writer_read(export->snapshot, offset, (size_t)(end - offset), &export->window,
                                error);
}

static const struct export_file files[EXPORT_FILES] = {
    {"rows.csv", text_measure, text_cover, &notation_csv, NULL, ""},
    {"rows.jsonl", text_measure, text_cover, &notation_json, NULL, NULL},
    [ROWS_TSV] = {"rows.tsv", text_measure, text_cover, &notation_tsv, &notation_tsv_nulls, NULL},
    {"snapshot.dict", snapshot_measure, snapshot_cover, NULL, NULL, NULL},
    {"spreadsheet.csv", text_measure, text_cover, &notation_spreadsheet, NULL, "\xef\xbb\xbf"},
};

const char *export_name(size_t file)
{
    return file < ARRAY_SIZE(files) ? files[file].name : NULL;
}

int export_size(struct export_cache *cache, struct version *version, size_t file,
                const struct measuring *measuring, uint64_t *size, struct error *error)
{
    CLEANUP(export_freep) struct export *export = NULL;
    int r = export_new(version, file, measuring->work, &export, error);

    if (!export)
        return r;
    export->cache = cache;
    return files[file].measure(export, measuring, size, error);
}

static int selection_measure(struct export *export, const struct measuring *measuring,
                             uint64_t *size, struct error *error)
{
    int r = 0;

    for (text_start(export); r == 0 && !export->ended;) {
        uint64_t offset = window_end(export) + MEASURING_STEP;
        struct span ignored;

        if (measuring->cancelled && measuring->cancelled(measuring->context))
            return error_set(error, -EINTR, "nobody waits for its size any more");
        r = export_read(export, offset, 0, &ignored, error);
    }
    *size = window_end(export);
    return r;
}

int export_measure(struct export *export, const struct measuring *measuring, uint64_t *size,
                   struct error *error)
{
    if (export->changes)
        return changes_measure(export->changes, measuring, size, error);
    if (export->scan && !export->selects_all)
        return selection_measure(export, measuring, size, error);
    return export->file->measure(export, measuring, size, error);
}

void export_use_cache(struct export *export, struct export_cache *cache)
{
    export->cache = cache;
}

int export_new(struct version *version, size_t file, struct budget *work, struct export **result,
               struct error *error)
{
    struct export *export = malloc(sizeof(*export));

    if (!export)
        return error_memory(error);
    *export = (struct export){
        .file = &files[file],
        .version = version_ref(version),
        .grant = GRANT(work),
        .window.grant = &export->grant,
        .scratch.grant = &export->grant,
    };
    *result = export;
    return 0;
}

uint64_t export_memory(const struct export *export)
{
    return export->grant.used;
}

int export_select(struct version *version, const struct selection *selection, struct budget *work,
                  struct export **result, struct error *error)
{
    CLEANUP(export_freep) struct export *export = NULL;
    int r = export_new(version, ROWS_TSV, work, &export, error);

    if (!export)
        return r;
    export->selects_all =
        selection->selector == SELECT_ASCENDING || selection->selector == SELECT_DESCENDING;
    r = scan_new(version, &export->grant, &export->scan, error)
            ?: scan_start(export->scan, selection, error);
    if (r == 0)
        *result = TAKE(export);
    return r;
}

int export_changes(struct version *before, struct version *after, struct export_cache *cache,
                   struct budget *work, struct export **result, struct error *error)
{
    CLEANUP(export_freep) struct export *export = NULL;
    int r = export_new(after, ROWS_TSV, work, &export, error);

    if (!export)
        return r;
    r = changes_new(before, after, cache, &export->grant, &export->changes, error);
    if (r == 0)
        *result = TAKE(export);
    return r;
}

void export_free(struct export *export)
{
    if (!export)
        return;
    if (export->snapshot)
        snapshot_writer_free(export->snapshot);
    scan_free(export->scan);
    if (export->changes)
        changes_free(export->changes);
    text_layout_unrefp(&export->layout);
    buffer_free(&export->window);
    arena_free(&export->scratch);
    version_unref(export->version);
    free(export);
}

int export_read(struct export *export, uint64_t offset, size_t size, struct span *bytes,
                struct error *error)
{
    int r = export->file->cover(export, offset, offset + size, error);

    if (r == 0 && export->window.failed)
        r = error_memory(error);
    if (r == 0)
        r = version_check(export->version, error);
    if (r < 0) {
        export->started = false; /* the window may have holes */
        return r;
    }
    offset = MIN(offset, window_end(export));
    *bytes = span_from(buffer_span(&export->window), (size_t)(offset - export->window_offset));
    bytes->size = MIN(bytes->size, size);
    return 0;
}
