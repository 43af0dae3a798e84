#include "dict/catalog/history.h"

#include <inttypes.h>

#include "dict/catalog/compactor.h"
#include "dict/catalog/edit.h"
#include "dict/catalog/expirer.h"
#include "dict/catalog/expiry.h"

struct restore {
    struct edit edit;
    uint64_t number;
    uint64_t started;
    struct restored *result;
};

/* A kept version's position in the manifest, or 0. */
static size_t position_of(const struct manifest *manifest, uint64_t number)
{
    for (size_t i = 1; i < manifest->count; i++)
        if (number == KEPT_PREVIOUS || manifest->versions[i]->number == number)
            return i;
    return 0;
}

static int find_kept(const struct manifest *manifest, uint64_t number, struct version **result,
                     struct error *error)
{
    size_t position = position_of(manifest, number);

    if (position > 0)
        return manifest_version_at(manifest, position, result, error);
    if (manifest->count == 1)
        return error_set(error, -ENOENT, "no earlier version is kept");
    return error_set(error, -ENOENT, "version %" PRIu64 " is %s; the newest kept one is %" PRIu64,
                     number, number == manifest->versions[0]->number ? "current" : "not kept",
                     manifest->versions[1]->number);
}

int history_pin(struct dictionary *dictionary, uint64_t number, struct version **result,
                struct error *error)
{
    CLEANUP(manifest_unrefp) struct manifest *manifest = NULL;
    struct version *version = NULL;
    int r = dictionary_manifest(dictionary, &manifest, error)
                ?: find_kept(manifest, number, &version, error);

    if (r == 0)
        *result = version_ref(version);
    return r;
}

int history_state(struct dictionary *dictionary, uint64_t number, struct dictionary_state *state)
{
    *state = dictionary_state(dictionary);

    size_t position = state->manifest ? position_of(state->manifest, number) : 0;

    if (position == 0)
        return -ENOENT;

    const struct manifest_version *kept = state->manifest->versions[position];

    version_unref(state->version);
    state->version = kept->opened ? version_ref(kept->opened) : NULL;
    state->facts.loads = kept->loads;
    state->facts.last_load = kept->last_load;
    return 0;
}

int history_check_restore(struct dictionary *dictionary, uint64_t number, struct error *error)
{
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct store *store = dictionary_engine(dictionary)->store;

    return history_pin(dictionary, number, &version, error)
               ?: store->ops->check_room(store, 0, error);
}

/* The current settings are read from their text, since the version itself may be damaged. */
static int restored_schema(const struct manifest *manifest, const struct version *kept,
                           const struct schema **result, struct schema_changes *changes,
                           struct error *error)
{
    CLEANUP(schema_unrefp) const struct schema *current = NULL;

    return schema_parse(buffer_span(&manifest->versions[0]->schema), &current, error)
               ?: schema_adopt(current, kept->schema, ADOPT_NO_SAFEGUARDS, result, error)
               ?: schema_compare(current, *result, changes, error);
}

static int apply_restore(struct edit *edit, const struct manifest *manifest, struct manifest **next,
                         struct error *error)
{
    struct restore *restore = CONTAINER_OF(edit, struct restore, edit);
    struct restored *result = restore->result;
    CLEANUP(schema_unrefp) const struct schema *schema = NULL;
    CLEANUP(version_unrefp) struct version *version = NULL;
    struct version *kept = NULL;
    int r = find_kept(manifest, restore->number, &kept, error)
                ?: restored_schema(manifest, kept, &schema, &result->settings, error);

    if (r != 0)
        return r;

    struct version_parts parts = version_parts(kept);
    struct load_figures figures = {
        .time = (uint64_t)time(NULL),
        .rows = kept->rows,
        .nanoseconds = clock_now() - restore->started,
    };

    parts.schema = schema;
    parts.number = manifest->versions[0]->number + 1;
    result->from = kept->number;
    result->to = parts.number;
    result->rows = kept->rows;
    r = version_new(&parts, &version, error);

    struct manifest_step step = {version, &figures, .keeps_current = true};

    return r < 0 ? r : manifest_advance(manifest, &step, next, error);
}

int history_restore(struct dictionary *dictionary, uint64_t number, struct restored *result,
                    struct error *error)
{
    struct restore restore = {
        {.apply = apply_restore, .event = EVENT_ROWS}, number, clock_now(), result};
    int r = dictionary_edit(dictionary, &restore.edit, error);

    if (r < 0)
        return r;
    expiry_forget(dictionary);
    expirer_notice(dictionary);
    compactor_wake(dictionary_engine(dictionary)->compactor, dictionary);
    return 0;
}
