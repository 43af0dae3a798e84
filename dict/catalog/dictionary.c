#include "dict/catalog/dictionary_private.h"

#include "dict/catalog/catalog.h"

/* What the smallest run takes, and a little more. */
#define RUN_OVERHEAD 512

struct dictionary *dictionary_new(struct catalog *catalog, const struct manifest *manifest)
{
    struct dictionary *dictionary = malloc(sizeof(*dictionary));

    if (!dictionary)
        return NULL;
    *dictionary = (struct dictionary){
        .catalog = catalog,
        .id = manifest->id,
        .seed = manifest->seed,
        .references = 1,
        .edits = GROUP_QUEUE,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .expiry.lock = PTHREAD_MUTEX_INITIALIZER,
    };
    dictionary_swap(dictionary, &(struct manifest *){manifest_ref(manifest)});
    return dictionary;
}

struct dictionary *dictionary_ref(struct dictionary *dictionary)
{
    dictionary->references++;
    return dictionary;
}

void dictionary_unref(struct dictionary *dictionary)
{
    if (!dictionary || --dictionary->references > 0)
        return;
    manifest_unref(dictionary->manifest);
    sweep_progress_free(&dictionary->expiry.swept);
    free(dictionary);
}

struct engine *dictionary_engine(const struct dictionary *dictionary)
{
    return catalog_engine(dictionary->catalog);
}

uint64_t dictionary_id(const struct dictionary *dictionary)
{
    return dictionary->id;
}

uint64_t dictionary_seed(const struct dictionary *dictionary)
{
    return dictionary->seed;
}

struct dictionary_counters *dictionary_counters(struct dictionary *dictionary)
{
    return &dictionary->counters;
}

struct dictionary_facts dictionary_facts(struct dictionary *dictionary)
{
    HOLD(&dictionary->lock);

    return dictionary->facts;
}

struct dictionary_state dictionary_state(struct dictionary *dictionary)
{
    HOLD(&dictionary->lock);
    struct version *version =
        dictionary->manifest ? dictionary->manifest->versions[0]->opened : NULL;

    return (struct dictionary_state){
        .dictionary = dictionary_ref(dictionary),
        .version = version ? version_ref(version) : NULL,
        .manifest = dictionary->manifest ? manifest_ref(dictionary->manifest) : NULL,
        .facts = dictionary->facts,
    };
}

void dictionary_state_free(struct dictionary_state *state)
{
    version_unref(state->version);
    manifest_unref(state->manifest);
    dictionary_unref(state->dictionary);
}

bool dictionary_is_listed(struct dictionary *dictionary)
{
    return dictionary->status == DICTIONARY_LISTED;
}

static int refuse_gone(const struct dictionary *dictionary, struct error *error)
{
    return error_set(error, -ENOENT, "the dictionary %s has been dropped or replaced",
                     excerpt(span_of(dictionary->facts.name)).text);
}

int dictionary_manifest(struct dictionary *dictionary, struct manifest **result,
                        struct error *error)
{
    HOLD(&dictionary->lock);

    if (!dictionary->manifest)
        return refuse_gone(dictionary, error);
    *result = manifest_ref(dictionary->manifest);
    return 0;
}

int dictionary_pin(struct dictionary *dictionary, struct version **result, struct error *error)
{
    HOLD(&dictionary->lock);
    struct version *version;

    if (!dictionary->manifest)
        return refuse_gone(dictionary, error);

    int r = manifest_version_at(dictionary->manifest, 0, &version, error);

    if (r == 0)
        *result = version_ref(version);
    return r;
}

int dictionary_check_room(struct dictionary *dictionary, size_t bytes, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct engine *engine = dictionary_engine(dictionary);
    int r = dictionary_pin(dictionary, &version, error);

    if (r == 0)
        r = engine->store->ops->check_room(engine->store, bytes, error);
    if (r == 0 && engine->size.used + bytes + RUN_OVERHEAD > engine->size.limit)
        r = store_refuse_full(&engine->size, error);
    return r;
}

void dictionary_swap(struct dictionary *dictionary, struct manifest **manifest)
{
    HOLD(&dictionary->lock);
    struct manifest *next = *manifest;

    *manifest = dictionary->manifest;
    dictionary->manifest = next;
    if (!next)
        return;
    memcpy(dictionary->facts.name, next->name, sizeof(next->name));
    dictionary->facts.access = next->access;
    dictionary->facts.loads = next->versions[0]->loads;
    dictionary->facts.last_load = next->versions[0]->last_load;
}

static const struct catalog_listener *listener_of(const struct catalog_event *event)
{
    static const struct catalog_listener nobody;

    return event->dictionary ? &dictionary_engine(event->dictionary)->options.listener : &nobody;
}

struct catalog_event announce_before(struct catalog_event event)
{
    const struct catalog_listener *listener = listener_of(&event);

    if (listener->before)
        listener->before(listener->context, &event);
    return event;
}

void announce_after(const struct catalog_event *event)
{
    const struct catalog_listener *listener = listener_of(event);

    if (listener->after)
        listener->after(listener->context, event);
}
