/* `metrics`: the figures of the mount and of each dictionary, in the text format of Prometheus. */
#include <stdio.h>

#include "fs/text/printable.h"
#include "fs/tree/figures.h"
#include "fs/tree/kinds.h"
#include "fs/tree/text.h"

#define PREFIX "dictfs_"

/* Taken once for each dictionary, so that its lines agree with each other. */
struct sample {
    uint64_t values[DICTIONARY_FIGURES];
    size_t label, label_size; /* in the buffer of labels */
};

/* What cannot be printed becomes %NN, and so does a percent sign, to keep all labels distinct. */
static void put_label(struct span name, struct buffer *out)
{
    buffer_put(out, SPAN("{dictionary=\""));
    while (name.size) {
        size_t size = name.data[0] == '%' ? 0 : printable_size(name);

        if (name.data[0] == '"' || name.data[0] == '\\')
            buffer_put_byte(out, '\\');
        if (size)
            buffer_put(out, (struct span){name.data, size});
        else
            buffer_printf(out, "%%%02X", (uint8_t)name.data[0]);
        name = span_from(name, MAX(size, 1));
    }
    buffer_put(out, SPAN("\"}"));
}

static void put_heading(const struct figure *figure, struct buffer *out)
{
    buffer_printf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", figure->metric,
                  figure->help, figure->metric,
                  strstr(figure->metric, "_total") ? "counter" : "gauge");
}

static void put_line(const struct figure *figure, struct span label, uint64_t value,
                     struct buffer *out)
{
    buffer_put(out, SPAN(PREFIX));
    buffer_put(out, span_of(figure->metric));
    buffer_put(out, label);
    figure_put(figure, value, out);
}

static void put_unlabelled(const struct figure *figures, const uint64_t *values, size_t count,
                           struct buffer *out)
{
    for (size_t f = 0; f < count; f++) {
        if (!figures[f].metric)
            continue;
        put_heading(&figures[f], out);
        put_line(&figures[f], SPAN(""), values[f], out);
    }
}

static int put_dictionaries(const struct dictionary_list *readable, struct buffer *out)
{
    CLEANUP(freep) struct sample *samples = calloc(readable->count, sizeof(*samples));
    CLEANUP(buffer_free) struct buffer labels = {0};

    for (size_t i = 0; samples && i < readable->count; i++) {
        figures_of_dictionary(&readable->states[i], samples[i].values);
        samples[i].label = labels.size;
        put_label(span_of(readable->states[i].facts.name), &labels);
        samples[i].label_size = labels.size - samples[i].label;
    }
    if (!samples || labels.failed)
        return -ENOMEM;
    for (size_t f = 0; f < DICTIONARY_FIGURES; f++) {
        if (!dictionary_figures[f].metric)
            continue;
        put_heading(&dictionary_figures[f], out);
        for (const struct sample *at = samples; at < samples + readable->count; at++)
            put_line(&dictionary_figures[f], (struct span){labels.data + at->label, at->label_size},
                     at->values[f], out);
    }
    return 0;
}

/* Whoever runs the daemon sees every user who holds anything, and others see themselves. */
static int put_users(const struct request *request, struct buffer *out)
{
    CLEANUP(buffer_free) struct buffer list = {0};

    quotas_list_usage(&request->mount->quotas, &list);

    const struct usage *usages = (const void *)list.data;

    for (size_t f = 0; f < USER_FIGURES; f++) {
        put_heading(&user_figures[f], out);
        for (size_t i = 0; i < list.size / sizeof(*usages); i++) {
            uint64_t values[USER_FIGURES];
            char label[32];

            if (usages[i].user != request->user && !request_is_privileged(request))
                continue;
            snprintf(label, sizeof(label), "{user=\"%u\"}", usages[i].user);
            figures_of_user(&usages[i], values);
            put_line(&user_figures[f], span_of(label), values[f], out);
        }
    }
    return buffer_status(&list);
}

static int render(struct request *request, UNUSED struct node *node, struct buffer *out)
{
    CLEANUP(dictionary_list_free) struct dictionary_list readable = {0};
    uint64_t values[MOUNT_FIGURES], of_bucket[BUCKET_FIGURES];
    int r = list_readable(&readable, request);

    if (r < 0)
        return r;
    figures_of_mount(request->mount, &readable, values);
    put_unlabelled(mount_figures, values, MOUNT_FIGURES, out);
    put_unlabelled(bucket_figures, of_bucket, figures_of_bucket(request->mount, of_bucket), out);
    r = put_users(request, out);
    return r == 0 && readable.count ? put_dictionaries(&readable, out) : r;
}

const struct kind metrics_kind = {
    .for_readers = R_OK,
    .measure = text_measure,
    .render = render,
    .open_reader = text_open,
};
