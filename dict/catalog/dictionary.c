#include "dict/catalog/dictionary_parts.h"

struct dictionary *dictionary_new(struct catalog *catalog, uint64_t id, uint64_t seed,
                                  const struct dictionary_facts *facts)
{
    struct dictionary *dictionary = malloc(sizeof(*dictionary));

    if (dictionary)
        *dictionary = (struct dictionary){
            .catalog = catalog,
            .id = id,
            .seed = seed,
            .references = 1,
            .writer = PTHREAD_MUTEX_INITIALIZER,
            .lock = PTHREAD_MUTEX_INITIALIZER,
            .facts = *facts,
        };
    return dictionary;
}

int dictionary_start_empty(struct dictionary *dictionary, struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    int r = schema_parse(SPAN(""), &schema, error);
    struct version_parts parts = {.schema = schema, .seed = dictionary->seed};

    return r < 0 ? r : version_new(&parts, &dictionary->version, error);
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
    version_unref(dictionary->version);
    free(dictionary->damage);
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

    return (struct dictionary_state){
        .dictionary = dictionary_ref(dictionary),
        .version = dictionary->version ? version_ref(dictionary->version) : NULL,
        .facts = dictionary->facts,
    };
}

void dictionary_state_free(struct dictionary_state *state)
{
    version_unref(state->version);
    dictionary_unref(state->dictionary);
}

int dictionary_refuse_gone(const struct dictionary *dictionary, struct error *error)
{
    return error_set(error, -ENOENT, "the dictionary %s has been dropped or replaced",
                     excerpt(span_of(dictionary->facts.name)).text);
}

bool dictionary_is_listed(struct dictionary *dictionary)
{
    return dictionary->standing == STANDING_LISTED;
}

int dictionary_pin(struct dictionary *dictionary, struct version **result, struct error *error)
{
    if (dictionary->damage)
        return error_set(error, -EIO, "%s", dictionary->damage);

    HOLD(&dictionary->lock);

    if (!dictionary->version)
        return dictionary_refuse_gone(dictionary, error);
    *result = version_ref(dictionary->version);
    return 0;
}

void dictionary_update(struct dictionary *dictionary, const struct dictionary_facts *facts,
                       struct version **version)
{
    HOLD(&dictionary->lock);
    struct version *previous = dictionary->version;

    dictionary->facts = *facts;
    if (version) {
        dictionary->version = *version;
        *version = previous;
    }
}

void dictionary_lock(struct dictionary *dictionary)
{
    pthread_mutex_lock(&dictionary->writer);
}

void dictionary_unlock(struct dictionary *dictionary)
{
    pthread_mutex_unlock(&dictionary->writer);
}

struct catalog_event announce_before(struct catalog_event event)
{
    if (!event.dictionary)
        return event;

    const struct catalog_listener *listener =
        &dictionary_engine(event.dictionary)->options.listener;

    if (listener->before)
        listener->before(listener->context, &event);
    return event;
}

void announce_after(const struct catalog_event *event)
{
    if (!event->dictionary)
        return;

    const struct catalog_listener *listener =
        &dictionary_engine(event->dictionary)->options.listener;

    if (listener->after)
        listener->after(listener->context, event);
}
