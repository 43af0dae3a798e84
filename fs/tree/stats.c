/* `stats`, of a dictionary or of the mount: one name and value a line. */
#include "dict/catalog/history.h"
#include "fs/tree/figures.h"
#include "fs/tree/kinds.h"
#include "fs/tree/text.h"

static void put_lines(const struct figure *figures, const uint64_t *values, size_t count,
                      struct buffer *out)
{
    for (size_t i = 0; i < count; i++) {
        buffer_put(out, span_of(figures[i].name));
        figure_put(&figures[i], values[i], out);
    }
}

static int render_dictionary(UNUSED struct request *request, struct node *node, struct buffer *out)
{
    CLEANUP(dictionary_state_free) struct dictionary_state state = {0};
    uint64_t values[DICTIONARY_FIGURES], number;

    if (node_is_orphan(node))
        return -ESTALE;
    if (!node_kept_number(node, &number))
        state = dictionary_state(node->mounted->dictionary);
    else if (history_state(node->mounted->dictionary, number, &state) < 0)
        return -ESTALE;
    figures_of_dictionary(&state, values);
    put_lines(dictionary_figures, values, DICTIONARY_FIGURES, out);
    return 0;
}

static int render_mount(struct request *request, UNUSED struct node *node, struct buffer *out)
{
    CLEANUP(dictionary_list_free) struct dictionary_list readable = {0};
    uint64_t values[MOUNT_FIGURES];
    int r = list_readable(&readable, request);

    if (r < 0)
        return r;
    figures_of_mount(request->mount, &readable, values);
    put_lines(mount_figures, values, MOUNT_FIGURES, out);

    struct usage usage = quotas_usage(&request->mount->quotas, request->user);
    uint64_t of_user[USER_FIGURES], of_bucket[BUCKET_FIGURES];

    figures_of_user(&usage, of_user);
    put_lines(user_figures, of_user, USER_FIGURES, out);
    put_lines(bucket_figures, of_bucket, figures_of_bucket(request->mount, of_bucket), out);
    return 0;
}

const struct kind stats_kind = {
    .for_readers = R_OK,
    .measure = text_measure,
    .render = render_dictionary,
    .open_reader = text_open,
};

const struct kind mount_stats_kind = {
    .for_readers = R_OK,
    .measure = text_measure,
    .render = render_mount,
    .open_reader = text_open,
};
