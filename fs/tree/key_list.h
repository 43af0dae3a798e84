/*
 * The paths of all rows of a version, sorted. Rows lie in hash order, so to list any folder of keys
 * is to read them all. The latest list is kept for a moment, or find would do that for each folder.
 */
#pragma once

#include "dict/catalog/dictionary.h"
#include "dict/version/scan.h"

struct key_list {
    _Atomic unsigned references;
    uint64_t dictionary, version; /* expiry on a read-only host changes only `count` */
    struct grant grant;
    struct buffer text, index;
    const char **paths;
    size_t count;
};

struct key_lists {
    pthread_mutex_t lock;
    struct key_list *latest;
    uint64_t expires;
};

void key_lists_init(struct key_lists *lists);
void key_lists_expire(struct key_lists *lists, uint64_t now);

/* A reference to the list of a version of the dictionary. Its memory is charged to work_mem. */
int key_lists_get(struct key_lists *lists, const struct dictionary *dictionary,
                  const struct version *version, struct key_list **result, struct error *error);

/* The rows of a selection whose paths start with a prefix. */
struct key_filter {
    struct selection selection;
    struct span prefix;
    uint64_t most; /* past that many, -E2BIG */
};

/* A list of just those, which costs no more however large the version is. */
int key_list_select(const struct dictionary *dictionary, const struct version *version,
                    const struct key_filter *filter, struct key_list **result, struct error *error);

void key_list_unref(struct key_list *list);
DEFINE_CLEANUP(struct key_list *, key_list_unref)

/* The paths that start with `prefix` are `count` paths from the result on. */
const char *const *key_list_under(const struct key_list *list, struct span prefix, size_t *count);
