/*
 * Every change goes the same way: check it, make it durable, then show it, which cannot fail. It
 * holds `changing` throughout, but `lock` only for the last step, so readers never wait for a disk.
 * What a change lets go of is released after both, since unmapping and removing files takes time.
 */
#include "dict/catalog/catalog.h"

#include <stdio.h>

#include "dict/base/limit.h"
#include "dict/base/seed.h"
#include "dict/catalog/compactor.h"
#include "dict/catalog/dictionary_parts.h"
#include "dict/store/journal.h"
#include "dict/store/store.h"

struct catalog {
    struct engine engine;
    _Atomic uint64_t last_id;

    /* Either is enough for reading the list and its dictionaries' facts. */
    pthread_mutex_t changing;
    pthread_mutex_t lock;
    size_t count;
    struct dictionary *list[LIMIT_DICTIONARIES]; /* sorted by name */
};

/* Where the dictionary of this name is, or would go. */
static size_t position_of(const struct catalog *catalog, const char *name)
{
    size_t first = 0, count = catalog->count;

    while (count > 0) {
        size_t half = count / 2;

        if (strcmp(catalog->list[first + half]->facts.name, name) < 0)
            first += count - half;
        count = half;
    }
    return first;
}

static struct dictionary *holder_of(const struct catalog *catalog, const char *name)
{
    size_t at = position_of(catalog, name);

    if (at == catalog->count || strcmp(catalog->list[at]->facts.name, name) != 0)
        return NULL;
    return catalog->list[at];
}

/* The list takes over a reference. */
static void enlist(struct catalog *catalog, struct dictionary *dictionary)
{
    size_t at = position_of(catalog, dictionary->facts.name);

    memmove(&catalog->list[at + 1], &catalog->list[at],
            (catalog->count++ - at) * sizeof(*catalog->list));
    catalog->list[at] = dictionary;
    dictionary->standing = STANDING_LISTED;
}

static void unlist(struct catalog *catalog, struct dictionary *dictionary)
{
    size_t at = position_of(catalog, dictionary->facts.name);

    memmove(&catalog->list[at], &catalog->list[at + 1],
            (--catalog->count - at) * sizeof(*catalog->list));
}

/* The caller must hold a reference, and release the `last` version once it has unlocked. */
static void drop(struct catalog *catalog, struct dictionary *dictionary, struct version **last)
{
    struct dictionary_facts facts = dictionary->facts;

    unlist(catalog, dictionary);
    dictionary->standing = STANDING_DROPPED;
    dictionary_update(dictionary, &facts, last);
    compactor_forget(catalog->engine.compactor, dictionary);
    dictionary_unref(dictionary);
}

/* Damage fails only the dictionary that has it. */
static int recover_version(struct engine *engine, struct dictionary *dictionary,
                           const struct manifest *manifest, struct error *error)
{
    int r = manifest_open(manifest, store_folder(engine->store), &dictionary->version, error);

    if (r != -EIO)
        return r;
    dictionary->damage = strdup(error->message);
    if (!dictionary->damage)
        return error_memory(error);
    error_prefix(error, r, "cannot serve %s: ", excerpt(span_of(manifest->facts.name)).text);
    if (engine->options.report)
        engine->options.report(error->message);
    return 0;
}

static int recover(struct catalog *catalog, struct error *error)
{
    struct engine *engine = &catalog->engine;
    size_t count;
    struct manifest *const *manifests = store_manifests(engine->store, &count);

    for (size_t i = 0; i < count; i++) {
        const struct manifest *manifest = manifests[i];

        if (holder_of(catalog, manifest->facts.name))
            return folder_damaged(store_folder(engine->store), JOURNAL_NAME,
                                  "it gives two dictionaries one name", error);

        struct dictionary *dictionary =
            dictionary_new(catalog, manifest->id, manifest->seed, &manifest->facts);

        if (!dictionary)
            return error_memory(error);
        enlist(catalog, dictionary);
        catalog->last_id = manifest->id;

        int r = recover_version(engine, dictionary, manifest, error);

        if (r < 0)
            return r;
    }

    /* Only now, because the compactor's commits change the manifests. */
    for (size_t i = 0; i < catalog->count; i++)
        compactor_wake(engine->compactor, catalog->list[i]);
    return 0;
}

int catalog_open(const struct engine_options *options, struct catalog **result, struct error *error)
{
    struct catalog *catalog = calloc(1, sizeof(*catalog));

    if (!catalog)
        return error_memory(error);
    pthread_mutex_init(&catalog->changing, NULL);
    pthread_mutex_init(&catalog->lock, NULL);

    int r = engine_start(&catalog->engine, options, error);

    if (r == 0 && catalog->engine.store)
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
    struct dictionary *dictionary = holder_of(catalog, name);

    return dictionary ? dictionary_ref(dictionary) : NULL;
}

int catalog_list(struct catalog *catalog, struct dictionary_list *list)
{
    HOLD(&catalog->lock);

    *list = (struct dictionary_list){
        .states = calloc(catalog->count + 1, sizeof(struct dictionary_state))};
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

static int set_name(struct dictionary_facts *facts, const char *name, struct error *error)
{
    if (strlen(name) > NAME_MAX)
        return error_set(error, -ENAMETOOLONG, "a dictionary's name has at most %d bytes",
                         NAME_MAX);
    if (!*name || strchr(name, '/'))
        return error_set(error, -EINVAL, "%s cannot name a dictionary",
                         excerpt(span_of(name)).text);
    snprintf(facts->name, sizeof(facts->name), "%s", name);
    return 0;
}

static int name_is_taken(const char *name, struct error *error)
{
    return error_set(error, -EEXIST, "the dictionary %s exists", excerpt(span_of(name)).text);
}

static int check_listed(struct dictionary *dictionary, struct error *error)
{
    return dictionary_is_listed(dictionary) ? 0 : dictionary_refuse_gone(dictionary, error);
}

static int check_alive(struct dictionary *dictionary, struct error *error)
{
    return dictionary->standing == STANDING_DRAFT ? 0 : check_listed(dictionary, error);
}

static int check_vacancy(const struct catalog *catalog, const char *name, struct error *error)
{
    if (holder_of(catalog, name))
        return name_is_taken(name, error);
    if (catalog->count == LIMIT_DICTIONARIES)
        return error_set(error, -ENOSPC, "a mount holds at most %d dictionaries",
                         LIMIT_DICTIONARIES);
    return 0;
}

int catalog_draft(struct catalog *catalog, const char *name, struct access access,
                  struct dictionary **result, struct error *error)
{
    struct dictionary_facts facts = {.access = access};
    int r = set_name(&facts, name, error);

    if (r < 0)
        return r;

    CLEANUP(dictionary_unrefp)
    struct dictionary *draft = dictionary_new(catalog, ++catalog->last_id, seed_new(), &facts);

    r = draft ? dictionary_start_empty(draft, error) : error_memory(error);
    if (r == 0)
        *result = TAKE(draft);
    return r;
}

int catalog_create(struct catalog *catalog, const char *name, struct access access,
                   struct dictionary **result, struct error *error)
{
    CLEANUP(dictionary_unrefp) struct dictionary *draft = NULL;
    int r = catalog_draft(catalog, name, access, &draft, error);

    if (draft) {
        ANNOUNCE(created, draft, .kind = EVENT_CREATED);

        r = dictionary_publish(draft, draft->version, NULL, error);
    }
    if (r == 0)
        *result = TAKE(draft);
    return r;
}

int dictionary_publish(struct dictionary *dictionary, struct version *version,
                       const struct load_figures *load, struct error *error)
{
    struct catalog *catalog = dictionary->catalog;
    CLEANUP(version_unrefp) struct version *swapped = version_ref(version);
    HOLD(&catalog->changing);
    struct dictionary_facts facts = dictionary->facts;
    bool draft = dictionary->standing == STANDING_DRAFT;
    int r = draft ? check_vacancy(catalog, facts.name, error) : check_listed(dictionary, error);

    if (load) {
        facts.loads++;
        facts.last_load = *load;
    }
    if (r == 0 && catalog->engine.store)
        r = store_publish(catalog->engine.store, dictionary->id, &facts, version, error);
    if (r < 0)
        return r;
    pthread_mutex_lock(&catalog->lock);
    dictionary_update(dictionary, &facts, &swapped);
    if (draft)
        enlist(catalog, dictionary_ref(dictionary));
    pthread_mutex_unlock(&catalog->lock);
    return 0;
}

int catalog_drop(struct catalog *catalog, struct dictionary *dictionary, struct error *error)
{
    ANNOUNCE(dropped, dictionary, .kind = EVENT_DROPPED);
    CLEANUP(version_unrefp) struct version *last = NULL;
    HOLD(&catalog->changing);
    int r = check_listed(dictionary, error);

    if (r == 0 && catalog->engine.store)
        r = store_drop(catalog->engine.store, dictionary->id, error);
    if (r < 0)
        return r;
    pthread_mutex_lock(&catalog->lock);
    drop(catalog, dictionary, &last);
    pthread_mutex_unlock(&catalog->lock);
    return 0;
}

/* Gives a dictionary new facts, and drops `replaced` if there is one. */
static int amend(struct catalog *catalog, struct dictionary *dictionary,
                 const struct dictionary_facts *facts, struct dictionary *replaced,
                 struct version **its_last, struct error *error)
{
    if (dictionary->standing == STANDING_DRAFT) {
        dictionary_update(dictionary, facts, NULL);
        return 0;
    }

    struct store *store = catalog->engine.store;
    int r =
        store ? store_amend(store, dictionary->id, facts, replaced ? replaced->id : 0, error) : 0;

    if (r < 0)
        return r;

    HOLD(&catalog->lock);

    if (replaced)
        drop(catalog, replaced, its_last);
    unlist(catalog, dictionary);
    dictionary_update(dictionary, facts, NULL);
    enlist(catalog, dictionary);
    return 0;
}

int catalog_rename(struct catalog *catalog, struct dictionary *dictionary, const char *name,
                   bool replace, struct error *error)
{
    struct dictionary_facts old = dictionary_facts(dictionary);
    CLEANUP(dictionary_unrefp)
    struct dictionary *target = replace ? catalog_find(catalog, name) : NULL;
    ANNOUNCE(dropped, target == dictionary ? NULL : target, .kind = EVENT_DROPPED);
    ANNOUNCE(renamed, dictionary, .kind = EVENT_RENAMED, .old_name = old.name);
    CLEANUP(dictionary_unrefp) struct dictionary *holder = NULL;
    CLEANUP(version_unrefp) struct version *last = NULL;
    HOLD(&catalog->changing);
    struct dictionary_facts facts = dictionary->facts;
    int r = check_alive(dictionary, error);

    holder = catalog_find(catalog, name);
    if (r == 0)
        r = set_name(&facts, name, error);
    if (r < 0 || holder == dictionary)
        return r;
    if (holder && (!replace || !dictionary_is_listed(dictionary)))
        return name_is_taken(name, error);
    return amend(catalog, dictionary, &facts, holder, &last, error);
}

int catalog_set_access(struct catalog *catalog, struct dictionary *dictionary, struct access access,
                       struct error *error)
{
    ANNOUNCE(changed, dictionary, .kind = EVENT_ACCESS);
    HOLD(&catalog->changing);
    struct dictionary_facts facts = dictionary->facts;
    int r = check_alive(dictionary, error);

    facts.access = access;
    return r < 0 ? r : amend(catalog, dictionary, &facts, NULL, NULL, error);
}
