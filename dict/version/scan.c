#include "dict/version/scan.h"

#include "dict/base/spelling.h"
#include "dict/index/sorted.h"
#include "dict/schema/order.h"

/* What is left of one run's rows. */
struct source {
    struct sorted_index index;
    uint64_t first, next, end; /* positions in the order of the scan */
    struct hit head;           /* the row before `next`, if that is yet to be given */
    struct buffer key;         /* its sort key, while there is another source to compare with */
};

struct scan {
    const struct version *version;
    const struct column *column;
    enum selector selector;
    struct buffer wanted; /* a sort key, or the text of a prefix */
    struct buffer room;
    struct arena scratch;
    struct source sources[];
};

int scan_new(const struct version *version, struct grant *grant, struct scan **result,
             struct error *error)
{
    struct scan *scan = calloc(1, sizeof(*scan) + version->run_count * sizeof(struct source));

    if (!scan)
        return error_memory(error);
    scan->version = version;
    scan->wanted.grant = scan->room.grant = scan->scratch.grant = grant;
    for (size_t i = 0; i < version->run_count; i++)
        scan->sources[i].key.grant = grant;
    *result = scan;
    return 0;
}

void scan_free(struct scan *scan)
{
    if (!scan)
        return;
    for (size_t i = 0; i < scan->version->run_count; i++)
        buffer_free(&scan->sources[i].key);
    buffer_free(&scan->wanted);
    buffer_free(&scan->room);
    arena_free(&scan->scratch);
    free(scan);
}

/* A row's sort key, or its text. It lasts until the next call. */
static int read_value(struct scan *scan, const struct hit *hit, bool as_text, struct span *value,
                      struct error *error)
{
    arena_clear(&scan->scratch);
    buffer_clear(&scan->room);

    struct cell cell = row_cell(scan->version->schema, scan->column, hit, &scan->scratch);

    if (as_text)
        column_format(scan->column, cell, &scan->room);
    *value = as_text || cell.kind == CELL_NULL ? buffer_span(&scan->room)
                                               : sort_key_of_cell(scan->column, cell, &scan->room);
    return scan->scratch.failed || scan->room.failed ? error_memory(error) : 0;
}

/* Returns 1 if the row at a position compares with what is wanted as `least` or more, else 0. */
static int reaches(struct scan *scan, struct source *source, uint64_t position, int least,
                   struct error *error)
{
    bool prefix = scan->selector == SELECT_PREFIX;
    struct span value, wanted = buffer_span(&scan->wanted);
    struct hit hit;
    int r = sorted_index_row(&source->index, position, &hit, error);

    if (r < 0 || (r = read_value(scan, &hit, prefix, &value, error)) < 0)
        return r;
    if (prefix) {
        wanted.size = MIN(wanted.size, sort_key_text_agrees(scan->column));
        value.size = MIN(value.size, wanted.size);
    }
    return sort_key_compare(value, wanted) >= least;
}

/*
 * Moves *low on to the first position that reaches `least`. It looks `step` ahead at most, and
 * doubles that each time, so a small step finds a near position quickly.
 */
static int search(struct scan *scan, struct source *source, int least, uint64_t step, uint64_t *low,
                  struct error *error)
{
    for (uint64_t high = source->index.valued; *low < high; step += MIN(step, high)) {
        uint64_t middle = *low + MIN((high - *low) / 2, step - 1);
        int r = reaches(scan, source, middle, least, error);

        if (r < 0)
            return r;
        if (r)
            high = middle;
        else
            *low = middle + 1;
    }
    return 0;
}

static int source_start(struct scan *scan, size_t run, struct error *error)
{
    struct source *source = &scan->sources[run];
    int r = sorted_index_open(scan->version->runs[run], scan->version->schema, scan->column,
                              &source->index, error);

    if (r < 0)
        return r;
    if (scan->selector == SELECT_ASCENDING || scan->selector == SELECT_DESCENDING) {
        source->end = source->index.count;
        return 0;
    }
    r = search(scan, source, 0, source->index.valued, &source->first, error);
    source->next = source->end = source->first;
    return r < 0 ? r : search(scan, source, 1, 1, &source->end, error);
}

/* Returns 1, or 0 if no row can be selected. */
static int set_wanted(struct scan *scan, struct span text)
{
    const struct type *type = scan->column->type;

    buffer_clear(&scan->wanted);
    if (scan->selector == SELECT_EQUAL || (scan->selector == SELECT_PREFIX && type == &type_nocase))
        return sort_key_of_text(scan->column, text, &scan->wanted);
    buffer_put(&scan->wanted, text);
    if (type == &type_hex || type == &type_uuid || type == &type_domain || type->addresses)
        for (size_t i = 0; i < scan->wanted.size; i++)
            scan->wanted.data[i] = spelling_lower(scan->wanted.data[i]);
    return scan->wanted.failed ? -ENOMEM : 1;
}

void scan_rewind(struct scan *scan)
{
    for (size_t i = 0; i < scan->version->run_count; i++) {
        scan->sources[i].next = scan->sources[i].first;
        scan->sources[i].head.shard = NULL;
    }
}

int scan_start(struct scan *scan, const struct selection *selection, struct error *error)
{
    scan->column = selection->column;
    scan->selector = selection->selector;
    for (size_t i = 0; i < scan->version->run_count; i++)
        scan->sources[i].first = scan->sources[i].end = 0;
    scan_rewind(scan);

    int r = set_wanted(scan, selection->text);

    if (r <= 0)
        return r < 0 ? error_memory(error) : 0;
    for (size_t i = 0; i < scan->version->run_count; i++)
        if ((r = source_start(scan, i, error)) < 0)
            return r;
    return 0;
}

/* Whether the order of the sources' heads is worth knowing. */
static bool is_merging(const struct scan *scan)
{
    return scan->version->run_count > 1 && scan->selector != SELECT_EQUAL;
}

static bool head_is_null(const struct source *source)
{
    return source->next > source->index.valued;
}

static int fetch_head(struct scan *scan, struct source *source, struct error *error)
{
    uint64_t position = source->next++, valued = source->index.valued;
    struct span key;

    if (scan->selector == SELECT_DESCENDING && position < valued)
        position = valued - 1 - position;

    int r = sorted_index_row(&source->index, position, &source->head, error);

    if (r < 0 || !is_merging(scan) || (r = read_value(scan, &source->head, false, &key, error)) < 0)
        return r;
    buffer_clear(&source->key);
    buffer_put(&source->key, key);
    return source->key.failed ? error_memory(error) : 0;
}

static bool comes_before(const struct scan *scan, const struct source *a, const struct source *b)
{
    if (!is_merging(scan) || head_is_null(a))
        return false;

    int order = sort_key_compare(buffer_span(&a->key), buffer_span(&b->key));

    return head_is_null(b) || (scan->selector == SELECT_DESCENDING ? order > 0 : order < 0);
}

/* Takes the first of the sources' heads, and tells its run. Returns 1, or 0 at the end. */
static int take_first(struct scan *scan, struct hit *hit, size_t *run, struct error *error)
{
    struct source *first = NULL, *end = scan->sources + scan->version->run_count;

    for (struct source *source = scan->sources; source < end; source++) {
        int r =
            !source->head.shard && source->next < source->end ? fetch_head(scan, source, error) : 0;

        if (r < 0)
            return r;
        if (source->head.shard && (!first || comes_before(scan, source, first)))
            first = source;
    }
    if (!first)
        return 0;
    *hit = first->head;
    *run = (size_t)(first - scan->sources);
    first->head.shard = NULL;
    return 1;
}

/* Returns 1 to give the row, or 0. A search by text may have left rows that lack the prefix. */
static int is_selected(struct scan *scan, size_t run, struct cell key, const struct hit *hit,
                       struct error *error)
{
    struct span text;
    struct hit newer;
    int r = runs_find(scan->version->runs, run, &key, 1, &newer, error);

    if (r < 0 || newer.shard)
        return r;
    if (scan->selector != SELECT_PREFIX || scan->wanted.size <= sort_key_text_agrees(scan->column))
        return 1;
    r = read_value(scan, hit, true, &text, error);
    return r < 0 ? r : span_starts_with(text, buffer_span(&scan->wanted));
}

int scan_next(struct scan *scan, struct cell *keys, struct hit *hits, size_t most,
              struct arena *scratch, struct error *error)
{
    size_t count = 0, run = 0;
    int r = 0;

    arena_clear(scratch);
    while (count < most && (r = take_first(scan, &hits[count], &run, error)) > 0) {
        keys[count] = hit_key(&hits[count], scratch);
        r = scratch->failed ? error_memory(error)
                            : is_selected(scan, run, keys[count], &hits[count], error);
        if (r < 0)
            break;
        count += (size_t)r;

        /* The keys of rows that were passed over would pile up. */
        if (count == 0)
            arena_clear(scratch);
        else if (scratch->used > 64 * KIB)
            break;
    }
    return r < 0 ? r : (int)count;
}
