#include "dict/catalog/edit.h"

#include "dict/catalog/catalog_private.h"

static struct edit *edit_of(struct queued *queued)
{
    return CONTAINER_OF(queued, struct edit, queued);
}

/*
 * Moves `*manifest` on if the edit changes it. The edit takes the old one home, because unmapping
 * and removing its files can take long, and nobody else should wait for that.
 */
static void apply(struct edit *edit, struct manifest **manifest)
{
    struct manifest *next = NULL;

    manifest_unref(TAKE(edit->superseded));
    edit->result = edit->apply(edit, *manifest, &next, edit->error);
    if (next) {
        edit->superseded = *manifest;
        *manifest = next;
    }
}

/* Applies the edits from `first` up to `end`, and publishes the outcome. */
static int publish_edits(struct dictionary *dictionary, struct queued *first,
                         const struct queued *end, struct error *error)
{
    CLEANUP(manifest_unrefp) struct manifest *manifest = NULL;
    int r = dictionary_manifest(dictionary, &manifest, error);
    const struct manifest *base = manifest;

    if (r < 0)
        return r;
    for (struct queued *at = first; at != end; at = at->next)
        apply(edit_of(at), &manifest);
    dictionary->slow_edit = false;
    if (manifest == base)
        return 0;

    struct publication publication = {PUBLISH_VERSIONS, dictionary, .base = base, .next = manifest};

    return catalog_publish(&publication, error);
}

static void serve(void *dictionary, struct queued *group)
{
    struct error error;
    int shared = publish_edits(dictionary, group, NULL, &error);

    /* One edit may have spoilt it for the group, as a write does for a delete on a full disk. */
    for (struct queued *at = group; shared != 0 && at; at = at->next) {
        int r = group->next && store_may_take_apart(shared)
                    ? publish_edits(dictionary, at, at->next, &error)
                    : shared;

        if (r != 0)
            edit_of(at)->result = r;
        if (r < 0)
            *edit_of(at)->error = error;
    }
}

static int submit(struct dictionary *dictionary, struct edit *edit)
{
    ANNOUNCE(event, dictionary,
             .kind = dictionary->status == DICTIONARY_DRAFT ? EVENT_CREATED : edit->event);
    TURN(edit->grant);

    group_queue_submit(&dictionary->edits, &edit->queued, serve, dictionary);
    return edit->result;
}

int dictionary_edit(struct dictionary *dictionary, struct edit *edit, struct error *error)
{
    edit->error = error;
    for (;;) {
        int r = submit(dictionary, edit);

        manifest_unref(TAKE(edit->superseded));
        if (r != STORE_OVERTAKEN)
            return r;
        r = catalog_refresh(dictionary->catalog, error);
        if (r < 0)
            return r;
    }
}
