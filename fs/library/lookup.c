/* Finding rows. */
#include "fs/library/row.h"

#define BETWEEN_BOUNDS SPAN("..")

static bool has_two_bounds(const struct schema *schema)
{
    return schema->part_count == schema->key_count + 2;
}

static int check_width(const struct schema *schema, size_t width, struct error *error)
{
    if (schema->part_count == 0 || width == probe_width(schema) || width == schema->part_count)
        return 0;
    return error_set(error, -EINVAL, "a key of this dictionary has %zu part%s, not %zu",
                     probe_width(schema), probe_width(schema) == 1 ? "" : "s", width);
}

static const char *find_in(struct span text, struct span wanted)
{
    return memmem(text.data, text.size, wanted.data, wanted.size);
}

/* Whether the parts name one range rather than a point. A START as a point finds its own row. */
static bool names_range(const struct schema *schema, const struct span *parts, size_t width)
{
    struct span last = parts[width - 1];

    if (!schema_has_ranges(schema))
        return false;
    if (has_two_bounds(schema))
        return width == schema->part_count || find_in(last, BETWEEN_BOUNDS);
    return last.size == 0 || find_in(last, SPAN("/"));
}

/* `parts` has room for one more. */
static int find_range(struct dictfs_row *row, struct span *parts, size_t width, struct hit *hit,
                      struct error *error)
{
    const struct version *version = row->view->version;
    struct cell key;

    if (width < version->schema->part_count) {
        struct span *last = &parts[width - 1];
        size_t start_size = (size_t)(find_in(*last, BETWEEN_BOUNDS) - last->data);

        parts[width] = span_from(*last, start_size + BETWEEN_BOUNDS.size);
        last->size = start_size;
    }

    int r = key_parse(version->schema, parts, &row->scratch, &key, error);

    hit->shard = NULL;
    if (r < 0)
        return r == -EBADMSG ? 0 : r;
    return version_find(version, &key, 1, hit, error);
}

ALWAYS_INLINE int find_probe(struct dictfs_row *row, const struct span *parts, struct error *error)
{
    const struct version *version = row->view->version;
    struct probe probe;

    if (UNLIKELY(probe_parse(version->schema, parts, &row->scratch, &probe) < 0))
        return error_memory(error);
    return version_lookup(version, &probe, 1, &row->hit, error);
}

static int find_parts(struct dictfs_row *row, struct span key, struct error *error)
{
    const struct schema *schema = row->view->version->schema;
    size_t width = 1;

    if (schema->part_count == 0)
        return 0;
    for (size_t i = 0; i < key.size; i++)
        width += key.data[i] == '\t';

    int r = check_width(schema, width, error);

    if (r < 0)
        return r;

    struct span *parts = buffer_array(&row->keys, width + 1, sizeof(*parts));

    if (!parts)
        return error_memory(error);
    for (size_t i = 0; i + 1 < width; i++) {
        parts[i] = span_between(key.data, find_in(key, SPAN("\t")));
        key = span_from(key, parts[i].size + 1);
    }
    parts[width - 1] = key;
    return names_range(schema, parts, width) ? find_range(row, parts, width, &row->hit, error)
                                             : find_probe(row, parts, error);
}

int dictfs_get(dictfs *dictionary, const char *key, size_t size, dictfs_row **row)
{
    struct span text = {key ?: "", size};
    struct error error;
    int r = row_begin(dictionary, row, &error);

    if (UNLIKELY(r != 0))
        return library_fail(r, &error);

    const struct version *version = (*row)->view->version;

    if (LIKELY(version->schema->part_count == 1 && version->schema->key_count == 1))
        r = find_probe(*row, &text, &error);
    else
        r = find_parts(*row, text, &error);
    if (LIKELY(r == 0))
        r = version_check(version, &error);
    if (LIKELY(r == 0))
        return (*row)->hit.shard != NULL;
    (*row)->hit.shard = NULL;
    return library_fail(r, &error);
}

/* The keys of dictfs_get_many. */
struct key_array {
    const char *const *parts;
    const size_t *sizes;
    size_t width;
};

ALWAYS_INLINE void key_at(struct key_array keys, size_t index, struct span *parts)
{
    for (size_t i = 0, from = index * keys.width; i < keys.width; i++, from++)
        parts[i] = keys.sizes ? (struct span){keys.parts[from] ?: "", keys.sizes[from]}
                              : span_of(keys.parts[from]);
}

/* Finds up to SEARCH_KEYS keys, from the `first` on. */
static int find_some(struct dictfs_row *row, struct key_array keys, size_t first, size_t count,
                     struct error *error)
{
    const struct version *version = row->view->version;
    const struct schema *schema = version->schema;
    struct span *parts = buffer_array(&row->keys, keys.width + 1, sizeof(*parts));
    struct probe *probes = buffer_array(&row->probes, count, sizeof(*probes));
    struct hit *hits = buffer_extend(&row->hits, count * sizeof(*hits));
    bool has_ranges = false;

    if (!parts || !probes || !hits)
        return error_memory(error);
    arena_clear(&row->scratch);
    for (size_t i = 0; i < count; i++) {
        key_at(keys, first + i, parts);
        if (UNLIKELY(names_range(schema, parts, keys.width))) {
            probes[i] = (struct probe){.key = CELL_EMPTY};
            has_ranges = true;
        } else if (UNLIKELY(probe_parse(schema, parts, &row->scratch, &probes[i]) < 0)) {
            return error_memory(error);
        }
    }

    int r = version_lookup(version, probes, count, hits, error);

    for (size_t i = 0; has_ranges && r == 0 && i < count; i++) {
        key_at(keys, first + i, parts);
        if (names_range(schema, parts, keys.width))
            r = find_range(row, parts, keys.width, &hits[i], error);
    }
    return r;
}

int dictfs_get_many(dictfs *dictionary, const char *const *parts, const size_t *sizes, size_t width,
                    size_t count, dictfs_row **row)
{
    struct key_array keys = {parts, sizes, width};
    struct error error;
    int r = row_begin(dictionary, row, &error);

    if (r != 0)
        return library_fail(r, &error);
    if (count > 0)
        r = check_width((*row)->view->version->schema, width, &error);
    for (size_t done = 0; r == 0 && done < count; done += SEARCH_KEYS)
        r = find_some(*row, keys, done, MIN(count - done, SEARCH_KEYS), &error);
    if (r == 0)
        r = version_check((*row)->view->version, &error);
    if (r < 0)
        buffer_clear(&(*row)->hits);
    return library_result(r, &error);
}
