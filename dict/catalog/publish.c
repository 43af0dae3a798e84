/*
 * Every change goes the same way: check it, make it durable, then show it, which cannot fail. Only
 * the last step takes the lock that readers take, so they never wait for a disk. New versions of
 * different dictionaries that arrive together share one commit of the store.
 */
#include <stdio.h>

#include "dict/catalog/catalog_private.h"
#include "dict/catalog/compactor.h"

/* The most publications in one commit of the store. */
#define MOST_IN_GROUP 256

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

struct dictionary *catalog_holder(const struct catalog *catalog, const char *name)
{
    size_t at = position_of(catalog, name);

    if (at == catalog->count || strcmp(catalog->list[at]->facts.name, name) != 0)
        return NULL;
    return catalog->list[at];
}

/* The list takes over a reference. */
static void list_insert(struct catalog *catalog, struct dictionary *dictionary)
{
    size_t at = position_of(catalog, dictionary->facts.name);

    memmove(&catalog->list[at + 1], &catalog->list[at],
            (catalog->count++ - at) * sizeof(*catalog->list));
    catalog->list[at] = dictionary;
    dictionary->status = DICTIONARY_LISTED;
}

static void list_remove(struct catalog *catalog, struct dictionary *dictionary)
{
    size_t at = position_of(catalog, dictionary->facts.name);

    memmove(&catalog->list[at], &catalog->list[at + 1],
            (--catalog->count - at) * sizeof(*catalog->list));
}

static int refuse_taken(const char *name, struct error *error)
{
    return error_set(error, -EEXIST, "the dictionary %s exists", excerpt(span_of(name)).text);
}

static int plan_versions(const struct catalog *catalog, struct publication *publication,
                         const struct manifest *current)
{
    struct manifest *next = publication->next;
    bool draft = publication->dictionary->status == DICTIONARY_DRAFT;

    if (current->versions[0] != publication->base->versions[0])
        return STORE_OVERTAKEN;
    if (draft && catalog_holder(catalog, current->name))
        return refuse_taken(current->name, publication->error);
    if (draft && catalog->count == LIMIT_DICTIONARIES)
        return error_set(publication->error, -ENOSPC, "a mount holds at most %d dictionaries",
                         LIMIT_DICTIONARIES);
    memcpy(next->name, current->name, sizeof(next->name));
    next->access = current->access;
    publication->change.manifest = manifest_ref(next);
    return 0;
}

static int plan_name(const struct catalog *catalog, struct publication *publication,
                     const struct manifest *current)
{
    struct dictionary *holder = catalog_holder(catalog, publication->name);

    if (holder == publication->dictionary)
        return 0;
    if (holder && (!publication->replace || !dictionary_is_listed(publication->dictionary)))
        return refuse_taken(publication->name, publication->error);
    if (holder && holder != publication->target)
        return STORE_OVERTAKEN;

    struct manifest *next = publication->change.manifest = manifest_copy(current);

    if (!next)
        return error_memory(publication->error);
    snprintf(next->name, sizeof(next->name), "%s", publication->name);
    publication->dropped = holder;
    return 0;
}

static int plan_access(UNUSED const struct catalog *catalog, struct publication *publication,
                       const struct manifest *current)
{
    struct manifest *next = publication->change.manifest = manifest_copy(current);

    if (!next)
        return error_memory(publication->error);
    if (publication->access.owner != ACCESS_UNCHANGED.owner)
        next->access.owner = publication->access.owner;
    if (publication->access.group != ACCESS_UNCHANGED.group)
        next->access.group = publication->access.group;
    if (publication->access.mode != ACCESS_UNCHANGED.mode)
        next->access.mode = publication->access.mode;
    return 0;
}

static int plan_drop(UNUSED const struct catalog *catalog, struct publication *publication,
                     const struct manifest *current)
{
    if (!dictionary_is_listed(publication->dictionary))
        return error_set(publication->error, -ENOENT, "there is no dictionary %s yet",
                         excerpt(span_of(current->name)).text);
    publication->dropped = publication->dictionary;
    return 0;
}

/* Checks a publication, and works out its change. */
static int plan(const struct catalog *catalog, struct publication *publication)
{
    static int (*const planners[])(const struct catalog *, struct publication *,
                                   const struct manifest *) = {
        [PUBLISH_VERSIONS] = plan_versions,
        [PUBLISH_NAME] = plan_name,
        [PUBLISH_ACCESS] = plan_access,
        [PUBLISH_DROP] = plan_drop,
    };
    CLEANUP(manifest_unrefp) struct manifest *current = NULL;
    int r = dictionary_manifest(publication->dictionary, &current, publication->error);

    if (r == 0)
        r = planners[publication->kind](catalog, publication, current);
    publication->change.base = current; /* which stays the dictionary's while we hold `changing` */
    publication->change.dropped = publication->dropped ? publication->dropped->id : 0;
    return r;
}

/* A draft reaches the store only with its first versions. */
static bool concerns_store(const struct publication *publication)
{
    if (!publication->change.manifest)
        return publication->dropped;
    return publication->kind == PUBLISH_VERSIONS || dictionary_is_listed(publication->dictionary);
}

/* Leaves in the publication the manifests that it has superseded. */
static void show(struct catalog *catalog, struct publication *publication)
{
    struct dictionary *dictionary = publication->dictionary, *dropped = publication->dropped;
    HOLD(&catalog->lock);

    if (dropped) {
        list_remove(catalog, dropped);
        dropped->status = DICTIONARY_DROPPED;
        dictionary_swap(dropped, &publication->dropped_manifest);
        compactor_forget(catalog->engine.compactor, dropped);
        dictionary_unref(dropped); /* the publication's owner has another reference */
    }
    if (!publication->change.manifest)
        return;

    bool moves = publication->kind == PUBLISH_NAME && dictionary_is_listed(dictionary);
    bool enters = publication->kind == PUBLISH_VERSIONS && !dictionary_is_listed(dictionary);

    if (moves)
        list_remove(catalog, dictionary);
    dictionary_swap(dictionary, &publication->change.manifest);
    if (moves || enters)
        list_insert(catalog, moves ? dictionary : dictionary_ref(dictionary));
}

static int commit_together(struct catalog *catalog, struct publication *const *group, size_t count,
                           struct error *error)
{
    struct store *store = catalog->engine.store;
    struct store_change changes[MOST_IN_GROUP];

    if (count == 0)
        return 0;

    for (size_t i = 0; i < count; i++)
        changes[i] = group[i]->change;

    int r = store->ops->commit(store, catalog->generation, changes, count, error);

    for (size_t i = 0; r == 0 && i < count; i++)
        show(catalog, group[i]);
    return r;
}

/* If the store refuses them together, each may get an answer of its own. */
static void commit_group(struct catalog *catalog, struct publication *const *group, size_t count)
{
    struct error error;
    int r = commit_together(catalog, group, count, &error);

    for (size_t i = 0; r != 0 && i < count; i++) {
        if (count > 1 && store_may_take_apart(r)) {
            group[i]->result = commit_together(catalog, &group[i], 1, group[i]->error);
            continue;
        }
        group[i]->result = r;
        if (r < 0)
            *group[i]->error = error;
    }
}

/* Whether it changes no name, so that it cannot bear on the publications beside it. */
static bool is_independent(const struct publication *publication)
{
    return publication->kind == PUBLISH_VERSIONS && dictionary_is_listed(publication->dictionary);
}

static void serve(void *context, struct queued *queue)
{
    struct catalog *catalog = context;
    struct publication *group[MOST_IN_GROUP];
    size_t count = 0;
    HOLD(&catalog->changing);

    for (; queue; queue = queue->next) {
        struct publication *publication = CONTAINER_OF(queue, struct publication, queued);
        bool independent = is_independent(publication);

        if (!independent || count == MOST_IN_GROUP) {
            commit_group(catalog, group, count);
            count = 0;
        }
        publication->result = plan(catalog, publication);
        if (publication->result != 0)
            continue;
        if (independent)
            group[count++] = publication;
        else if (concerns_store(publication))
            commit_group(catalog, &publication, 1);
        else
            show(catalog, publication);
    }
    commit_group(catalog, group, count);
}

int catalog_publish(struct publication *publication, struct error *error)
{
    struct catalog *catalog = publication->dictionary->catalog;

    publication->error = error;
    group_queue_submit(&catalog->publications, &publication->queued, serve, catalog);

    /* Only now, since unmapping and removing files takes time. */
    manifest_unref(publication->change.manifest);
    manifest_unref(publication->dropped_manifest);
    return publication->result;
}
