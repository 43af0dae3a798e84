/* `log`, of a dictionary or of the mount: the events that the caller may know of. */
#include "fs/tree/census.h"
#include "fs/tree/kinds.h"
#include "fs/tree/text.h"

struct viewer {
    const struct request *request;
    const uint64_t *readable; /* the sorted ids of dictionaries */
    size_t count;
};

static int compare_ids(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

static bool may_see(const void *context, struct provenance provenance)
{
    const struct viewer *viewer = context;

    if (provenance.user == viewer->request->user || request_is_privileged(viewer->request))
        return true;
    return !provenance.personal && bsearch(&provenance.dictionary, viewer->readable, viewer->count,
                                           sizeof(*viewer->readable), compare_ids);
}

static int render_mount_log(struct request *request, struct buffer *out)
{
    struct logs *logs = &request->mount->logs;
    CLEANUP(dictionary_list_free) struct dictionary_list census = {0};
    int r = census_take(&census, request);
    CLEANUP(freep) uint64_t *ids = calloc(census.count + 1, sizeof(*ids));

    if (r < 0 || !ids)
        return -ENOMEM;
    for (size_t i = 0; i < census.count; i++)
        ids[i] = dictionary_id(census.states[i].dictionary);
    qsort(ids, census.count, sizeof(*ids), compare_ids);
    log_render(logs, &logs->of_mount, may_see, &(struct viewer){request, ids, census.count}, out);
    return 0;
}

static int render(struct request *request, struct node *node, struct buffer *out)
{
    if (!node->annex)
        return render_mount_log(request, out);

    uint64_t id = dictionary_id(node->annex->dictionary);
    struct viewer viewer = {request, &id, 1};

    log_render(&request->mount->logs, &node->annex->log, may_see, &viewer, out);
    return 0;
}

const struct kind log_kind = {
    .for_readers = R_OK,
    .measure = text_measure,
    .render = render,
    .open_reader = text_open,
};
