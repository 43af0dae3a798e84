#include "fs/tree/key_list.h"

#include <inttypes.h>

#include "fs/tree/key_path.h"

#define KEPT_FOR SECOND
#define ROWS_AT_ONCE 256

void key_list_unref(struct key_list *list)
{
    if (--list->references > 0)
        return;
    buffer_free(&list->text);
    buffer_free(&list->index);
    free(list);
}

/* Counts in the path that starts at `start`, or takes it back. */
static int end_path(struct key_list *list, size_t start, const struct key_filter *filter,
                    struct error *error)
{
    if (filter && !span_starts_with(span_from(buffer_span(&list->text), start), filter->prefix)) {
        list->text.size = start;
        return 0;
    }
    buffer_put_byte(&list->text, '\0');
    list->count++;
    if (filter && list->count > filter->most)
        return error_set(error, -E2BIG,
                         "the folder has more rows than list_max, %" PRIu64 ": read by/ instead",
                         filter->most);
    return 0;
}

static int gather_paths(struct key_list *list, const struct version *version,
                        const struct key_filter *filter, struct error *error)
{
    CLEANUP(buffer_free) struct buffer scratch = {.grant = &list->grant};
    CLEANUP(freep) struct cell *parts = calloc(version->schema->part_count + 1, sizeof(*parts));
    CLEANUP(arena_free) struct arena decoded = {.grant = &list->grant};
    CLEANUP(scan_freep) struct scan *scan = NULL;
    struct version_cursor cursor = {.version = version};
    struct cell keys[ROWS_AT_ONCE];
    struct hit hits[ROWS_AT_ONCE];
    int count = 1, r = parts ? 0 : error_memory(error);

    if (r == 0 && filter)
        r = scan_new(version, &list->grant, &scan, error)
                ?: scan_start(scan, &filter->selection, error);
    while (r == 0 && count > 0) {
        count = scan ? scan_next(scan, keys, hits, ROWS_AT_ONCE, &decoded, error)
                     : version_next(&cursor, keys, hits, ROWS_AT_ONCE, &decoded, error);
        for (int i = 0; r == 0 && i < count; i++) {
            size_t start = list->text.size;

            r = key_path_format(version->schema, keys[i], parts, &scratch, &list->text);
            if (r < 0)
                return r == -EIO ? error_set(error, r, "a key is damaged") : error_memory(error);
            r = end_path(list, start, filter, error);
        }
    }
    return r ?: MIN(count, 0) ?: version_check(version, error);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* `filter` is NULL for all rows. */
int key_list_select(const struct dictionary *dictionary, const struct version *version,
                    const struct key_filter *filter, struct key_list **result, struct error *error)
{
    CLEANUP(key_list_unrefp) struct key_list *list = malloc(sizeof(*list));

    if (!list)
        return error_memory(error);
    *list = (struct key_list){
        .references = 1,
        .dictionary = dictionary_id(dictionary),
        .version = version->number,
        .grant = GRANT(&dictionary_engine(dictionary)->work),
        .text.grant = &list->grant,
        .index.grant = &list->grant,
    };

    int r = gather_paths(list, version, filter, error);

    if (r < 0)
        return r;
    list->paths = buffer_array(&list->index, list->count, sizeof(*list->paths));
    if (!list->paths || list->text.failed)
        return error_memory(error);
    for (size_t i = 0, at = 0; i < list->count; at += strlen(list->paths[i++]) + 1)
        list->paths[i] = list->text.data + at;
    qsort(list->paths, list->count, sizeof(*list->paths), compare_paths);
    *result = TAKE(list);
    return 0;
}

void key_lists_init(struct key_lists *lists)
{
    *lists = (struct key_lists){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void key_lists_expire(struct key_lists *lists, uint64_t now)
{
    HOLD(&lists->lock);

    if (lists->latest && lists->expires <= now)
        key_list_unref(TAKE(lists->latest));
}

static struct key_list *recall(struct key_lists *lists, uint64_t dictionary,
                               const struct version *version)
{
    HOLD(&lists->lock);
    struct key_list *list = lists->latest;

    if (!list || list->dictionary != dictionary || list->version != version->number ||
        list->count != version->rows)
        return NULL;
    lists->expires = clock_now() + KEPT_FOR;
    list->references++;
    return list;
}

static void keep(struct key_lists *lists, struct key_list *list)
{
    HOLD(&lists->lock);

    if (lists->latest)
        key_list_unref(lists->latest);
    lists->latest = list;
    lists->expires = clock_now() + KEPT_FOR;
    list->references++;
}

int key_lists_get(struct key_lists *lists, const struct dictionary *dictionary,
                  const struct version *version, struct key_list **result, struct error *error)
{
    *result = recall(lists, dictionary_id(dictionary), version);
    if (*result)
        return 0;

    int r = key_list_select(dictionary, version, NULL, result, error);

    if (r == 0 && key_path_width(version->schema) > 1)
        keep(lists, *result);
    return r;
}

/* How many paths compare with the prefix as less than `order`. */
static size_t count_below(const struct key_list *list, struct span prefix, int order)
{
    size_t low = 0, high = list->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (strncmp(list->paths[middle], prefix.data, prefix.size) < order)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const char *const *key_list_under(const struct key_list *list, struct span prefix, size_t *count)
{
    size_t first = count_below(list, prefix, 0);

    *count = count_below(list, prefix, 1) - first;
    return list->paths + first;
}
