/* `log`, of a dictionary or of the mount: the events that the caller may know of. */
#include "fs/tree/kinds.h"
#include "fs/tree/readable.h"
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

static bool may_see(const void *context, struct event_origin origin)
{
    const struct viewer *viewer = context;

    if (origin.user == viewer->request->user || request_is_privileged(viewer->request))
        return true;
    return !origin.personal && bsearch(&origin.dictionary, viewer->readable, viewer->count,
                                       sizeof(*viewer->readable), compare_ids);
}

static int render_mount_log(struct request *request, struct buffer *out)
{
    struct logs *logs = &request->mount->logs;
    CLEANUP(dictionary_list_free) struct dictionary_list readable = {0};
    int r = list_readable(&readable, request);
    CLEANUP(freep) uint64_t *ids = calloc(readable.count + 1, sizeof(*ids));

    if (r < 0 || !ids)
        return -ENOMEM;
    for (size_t i = 0; i < readable.count; i++)
        ids[i] = dictionary_id(readable.states[i].dictionary);
    qsort(ids, readable.count, sizeof(*ids), compare_ids);
    log_render(logs, &logs->of_mount, may_see, &(struct viewer){request, ids, readable.count}, out);
    return 0;
}

static int render(struct request *request, struct node *node, struct buffer *out)
{
    if (!node->mounted)
        return render_mount_log(request, out);

    uint64_t id = dictionary_id(node->mounted->dictionary);
    struct viewer viewer = {request, &id, 1};

    log_render(&request->mount->logs, &node->mounted->log, may_see, &viewer, out);
    return 0;
}

const struct kind log_kind = {
    .for_readers = R_OK,
    .measure = text_measure,
    .render = render,
    .open_reader = text_open,
};
