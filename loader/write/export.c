/*
 * An export is a window that slides over a file that never exists whole. Text can only be made from
 * the first row on, so the window keeps a little of what was read, for readers that step back, and
 * a longer step back starts again.
 */
#include "loader/write/export.h"

#include "dict/base/limit.h"
#include "loader/snapshot/snapshot.h"
#include "loader/text/reading.h"
#include "loader/write/render.h"

#define LOOK_BACK (64 * KIB)
#define FETCHED_ROWS 128

/* Up to these limits a text's size is found by making it. */
#define MEASURED_ROWS 500000
#define MEASURED_BYTES (64 * MIB)
#define MEASURING_MEMORY (4 * MIB)

/* A known size shares a word with its version's number, so that the two change together. */
#define SIZE_BITS 27
#define UNMEASURED ((UINT64_C(1) << SIZE_BITS) - 1)

/* JSON makes six bytes of a control character. The longest number is a float64 without exponent. */
#define MOST_GROWTH 6
#define MOST_NUMBER_SIZE 336

struct export
{
    const struct export_file *file;
    struct version *version;
    struct grant grant;
    struct buffer window;
    struct snapshot_writer *snapshot;

    uint64_t window_offset;
    bool started, ended;
    struct version_cursor cursor;
    size_t fetched, rendered;
    struct arena scratch; /* for the keys */
    struct cell keys[FETCHED_ROWS];
    struct hit hits[FETCHED_ROWS];
};

struct export_file {
    const char *name;
    int (*measure)(struct export *export, _Atomic uint64_t *known, uint64_t *size,
                   struct error *error);

    /* Makes the window hold the bytes from `offset` to `end`, as far as the file goes. */
    int (*cover)(struct export *export, uint64_t offset, uint64_t end, struct error *error);

    const struct notation *notation;
    const struct notation *with_escapes; /* if `escapes yes` makes a difference */
    const char *before_header;           /* NULL for no header */
};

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
    if (export->file->before_header) {
        buffer_put(&export->window, span_of(export->file->before_header));
        render_header(notation_of(export), export->version->schema, &export->window);
    }
}

/* Renders the fetched rows, or fetches more, stopping once the window reaches `end`. */
static int text_advance(struct export *export, uint64_t end, struct error *error)
{
    const struct notation *notation = notation_of(export);

    if (export->rendered == export->fetched) {
        int r = version_next(&export->cursor, export->keys, export->hits, FETCHED_ROWS,
                             &export->scratch, error);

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

static int text_cover(struct export *export, uint64_t offset, uint64_t end, struct error *error)
{
    uint64_t kept_from = offset - MIN(offset, LOOK_BACK);
    int r = 0;

    if (!export->started || offset < export->window_offset)
        text_start(export);
    while (r == 0 && !export->ended && !export->window.failed && window_end(export) < end) {
        if (kept_from > export->window_offset) {
            size_t dropped = (size_t)(MIN(kept_from, window_end(export)) - export->window_offset);

            buffer_consume(&export->window, dropped);
            export->window_offset += dropped;
        }
        r = text_advance(export, MIN(end, window_end(export) + LOOK_BACK), error);
    }
    return r;
}

/* Repeated values are stored once, so in the worst case every row holds all of them. */
static uint64_t text_size_bound(const struct version *version)
{
    const struct schema *schema = version->schema;
    struct version_sizes sizes = version_sizes(version);
    uint128_t row = (uint128_t)MOST_GROWTH * MIN(sizes.value_bytes, limit_row_size(SIZE_MAX));

    for (size_t i = 0; i < schema->part_count; i++)
        row += MOST_GROWTH * strlen(schema->parts[i]->name) + MOST_NUMBER_SIZE;
    for (size_t i = 0; i < schema->value_count; i++)
        row += MOST_GROWTH * strlen(schema->values[i]->name) + MOST_NUMBER_SIZE;

    uint128_t bound = (version->rows + 1) * row + (uint128_t)MOST_GROWTH * sizes.bytes;

    return (uint64_t)MIN(bound, INT64_MAX / 2);
}

/* A failure to make the text is left for its reader to meet. */
static uint64_t text_size(struct export *export)
{
    struct error ignored;
    bool measured = export->version->rows <= MEASURED_ROWS &&
                    version_sizes(export->version).bytes <= MEASURED_BYTES &&
                    text_cover(export, MEASURED_BYTES, MEASURED_BYTES, &ignored) == 0 &&
                    export->ended && !export->window.failed;

    return measured ? window_end(export) : UNMEASURED;
}

static int text_measure(struct export *export, _Atomic uint64_t *known, uint64_t *size,
                        UNUSED struct error *error)
{
    uint64_t stamp = (export->version->number + 1) << SIZE_BITS, entry = *known;

    if ((entry & ~UNMEASURED) != stamp)
        *known = entry = stamp | text_size(export);
    *size = entry - stamp == UNMEASURED ? text_size_bound(export->version) : entry - stamp;
    return 0;
}

static int snapshot_start(struct export *export, struct error *error)
{
    return export->snapshot ? 0 : snapshot_writer_new(export->version, &export->snapshot, error);
}

/* A merge of runs changes this size but not the version's number, so it is never kept. */
static int snapshot_measure(struct export *export, UNUSED _Atomic uint64_t *known, uint64_t *size,
                            struct error *error)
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
    {"rows.tsv", text_measure, text_cover, &notation_tsv, &notation_tsv_nulls, NULL},
    {"snapshot.dict", snapshot_measure, snapshot_cover, NULL, NULL, NULL},
    {"spreadsheet.csv", text_measure, text_cover, &notation_spreadsheet, NULL, "\xef\xbb\xbf"},
};

const char *export_name(size_t file)
{
    return file < ARRAY_SIZE(files) ? files[file].name : NULL;
}

int export_size(struct export_sizes *sizes, struct version *version, size_t file, uint64_t *size,
                struct error *error)
{
    struct budget budget = BUDGET(MEASURING_MEMORY);
    CLEANUP(export_freep) struct export *export = NULL;
    int r = export_new(version, file, &budget, &export, error);

    return export ? files[file].measure(export, &sizes->known[file], size, error) : r;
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

void export_free(struct export *export)
{
    if (!export)
        return;
    if (export->snapshot)
        snapshot_writer_free(export->snapshot);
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
