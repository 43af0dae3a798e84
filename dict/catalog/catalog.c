#include <stdio.h>

#include "dict/base/seed.h"
#include "dict/catalog/catalog_private.h"
#include "dict/catalog/compactor.h"
#include "dict/catalog/edit.h"

/* Damage fails only the versions that have it. */
static void report_failures(const struct catalog *catalog, const struct manifest *manifest)
{
    void (*report)(const char *) = catalog->engine.options.report;
    struct version *version;
    struct error error;

    for (size_t i = 0; report && manifest && i < manifest->count; i++) {
        if (manifest_version_at(manifest, i, &version, &error) == 0)
            continue;
        error_prefix(&error, -EIO, "cannot serve %s%s: ", i ? "a kept version of " : "",
                     excerpt(span_of(manifest->name)).text);
        report(error.message);
    }
}

static int recover(struct catalog *catalog, struct error *error)
{
    const struct store *store = catalog->engine.store;
    bool may_compact = !store->is_of_older_format && !store->is_read_only;
    CLEANUP(dictionary_list_free) struct dictionary_list list = {0};
    int r = catalog_adopt(catalog, error);

    /* A copy, since a compaction that is overtaken changes the list. */
    if (r == 0 && catalog_list(catalog, &list) < 0)
        r = error_memory(error);
    for (size_t i = 0; r == 0 && i < list.count; i++) {
        report_failures(catalog, list.states[i].manifest);
        if (may_compact)
            compactor_wake(catalog->engine.compactor, list.states[i].dictionary);
    }
    return r;
}

int catalog_open(const struct engine_options *options, struct catalog **result, struct error *error)
{
    struct catalog *catalog = calloc(1, sizeof(*catalog));

    if (!catalog)
        return error_memory(error);
    catalog->publications = (struct group_queue)GROUP_QUEUE;
    expirer_init(&catalog->expirer);
    pthread_mutex_init(&catalog->changing, NULL);
    pthread_mutex_init(&catalog->lock, NULL);

    int r = engine_start(&catalog->engine, options, error);

    if (r == 0)
        r = recover(catalog, error);
    if (r < 0)
        catalog_close(catalog);
    else
        *result = catalog;
    return r;
}

void catalog_close(struct catalog *catalog)
{
    if (!catalog)
        return;
    catalog_stop_following(catalog);
    expirer_stop(catalog);
    engine_stop_compactor(&catalog->engine);
    for (size_t i = 0; i < catalog->count; i++)
        dictionary_unref(catalog->list[i]);
    engine_stop(&catalog->engine);
    free(catalog);
}

struct engine *catalog_engine(struct catalog *catalog)
{
    return &catalog->engine;
}

struct dictionary *catalog_find(struct catalog *catalog, const char *name)
{
    HOLD(&catalog->lock);
    struct dictionary *dictionary = catalog_holder(catalog, name);

    return dictionary ? dictionary_ref(dictionary) : NULL;
}

int catalog_list(struct catalog *catalog, struct dictionary_list *list)
{
    HOLD(&catalog->lock);

    *list = (struct dictionary_list){.states = calloc(catalog->count + 1, sizeof(*list->states))};
    if (!list->states)
        return -ENOMEM;
    for (size_t i = 0; i < catalog->count; i++)
        list->states[list->count++] = dictionary_state(catalog->list[i]);
    return 0;
}

void dictionary_list_free(struct dictionary_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        dictionary_state_free(&list->states[i]);
    free(list->states);
}

static int check_name(const char *name, struct error *error)
{
    if (strlen(name) > NAME_MAX)
        return error_set(error, -ENAMETOOLONG, "a dictionary's name has at most %d bytes",
                         NAME_MAX);
    if (!*name || strchr(name, '/'))
        return error_set(error, -EINVAL, "%s cannot name a dictionary",
                         excerpt(span_of(name)).text);
    return 0;
}

/* No rows, and the default schema. */
static int empty_version(struct version **result, struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    int r = schema_parse(SPAN(""), &schema, error);
    struct version_parts parts = {.schema = schema, .seed = seed_new()};

    return r < 0 ? r : version_new(&parts, result, error);
}

/* Random, so that hosts which share a store need not agree on the next one. */
static uint64_t new_id(void)
{
    return seed_new() >> 2 | UINT64_C(1) << 62;
}

int catalog_draft(struct catalog *catalog, const char *name, struct access access,
                  struct dictionary **result, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    int r = check_name(name, error);

    if (r == 0)
        r = empty_version(&version, error);
    if (r < 0)
        return r;

    CLEANUP(manifest_unrefp) struct manifest *manifest = manifest_first(new_id(), version);

    if (!manifest)
        return error_memory(error);
    snprintf(manifest->name, sizeof(manifest->name), "%s", name);
    manifest->access = access;
    *result = dictionary_new(catalog, manifest);
    return *result ? 0 : error_memory(error);
}

static int apply_as_it_is(UNUSED struct edit *edit, const struct manifest *current,
                          struct manifest **next, struct error *error)
{
    *next = manifest_copy(current);
    return *next ? 0 : error_memory(error);
}

int catalog_create(struct catalog *catalog, const char *name, struct access access,
                   struct dictionary **result, struct error *error)
{
    CLEANUP(dictionary_unrefp) struct dictionary *draft = NULL;
    int r = catalog_draft(catalog, name, access, &draft, error);

    if (draft)
        r = dictionary_edit(draft, &(struct edit){.apply = apply_as_it_is}, error);
    if (r == 0)
        *result = TAKE(draft);
    return r;
}

static int publish_announced(struct publication publication, enum catalog_event_kind kind,
                             struct error *error)
{
    struct dictionary *dictionary = publication.dictionary;
    struct dictionary_facts old = dictionary_facts(dictionary);
    CLEANUP(dictionary_unrefp)
    struct dictionary *target =
        publication.replace ? catalog_find(dictionary->catalog, publication.name) : NULL;
    ANNOUNCE(drop, target == dictionary ? NULL : target, .kind = EVENT_DROPPED);
    ANNOUNCE(change, dictionary, .kind = kind, .old_name = old.name);

    publication.target = target;
    return catalog_publish(&publication, error);
}

static int publish(struct catalog *catalog, struct publication publication,
                   enum catalog_event_kind kind, struct error *error)
{
    for (;;) {
        int r = publish_announced(publication, kind, error);

        if (r != STORE_OVERTAKEN)
            return r;
        r = catalog_refresh(catalog, error);
        if (r < 0)
            return r;
    }
}

int catalog_drop(struct catalog *catalog, struct dictionary *dictionary, struct error *error)
{
    struct publication drop = {.kind = PUBLISH_DROP, .dictionary = dictionary};

    return publish(catalog, drop, EVENT_DROPPED, error);
}

int catalog_rename(struct catalog *catalog, struct dictionary *dictionary, const char *name,
                   bool replace, struct error *error)
{
    struct publication rename = {PUBLISH_NAME, dictionary, .name = name, .replace = replace};

    return check_name(name, error) ?: publish(catalog, rename, EVENT_RENAMED, error);
}

int catalog_set_access(struct catalog *catalog, struct dictionary *dictionary, struct access access,
                       struct error *error)
{
    struct publication change = {PUBLISH_ACCESS, dictionary, .access = access};

    return publish(catalog, change, EVENT_ACCESS, error);
}
