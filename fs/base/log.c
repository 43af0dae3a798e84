/*
 * A log keeps 1,000 events, but 10,000 full logs would take gigabytes. So all logs share one
 * allowance, and when it runs out, those that hold more than an even share lose their oldest lines.
 */
#include "fs/base/log.h"

#include "dict/base/utf8.h"
#include "fs/text/printable.h"

#define MOST_EVENTS 1000
#define LONGEST_LINE 1500
#define ALLOWANCE (4 * MIB)

struct event {
    struct event *next;
    struct event_origin origin;
    size_t size;
    char line[];
};

void logs_init(struct logs *logs)
{
    *logs = (struct logs){.lock = PTHREAD_MUTEX_INITIALIZER};
    link_init(&logs->in_use);
}

static struct event *event_new(struct event_origin origin, const char *subject, const char *message)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    char stamp[32];
    time_t now = time(NULL);
    struct tm fields;

    strftime(stamp, sizeof(stamp), "%Y-%m-%dT%H:%M:%SZ ", gmtime_r(&now, &fields));
    buffer_put(&line, span_of(stamp));
    if (subject) {
        printable_put(span_of(subject), &line);
        buffer_put(&line, SPAN(": "));
    }
    printable_put(span_of(message), &line);
    if (line.size > LONGEST_LINE)
        for (line.size = LONGEST_LINE; utf8_continues(line.data[line.size]);)
            line.size--; /* back to the start of a character */
    buffer_put_byte(&line, '\n');

    struct event *event = line.failed ? NULL : malloc(sizeof(*event) + line.size);

    if (event) {
        *event = (struct event){.origin = origin, .size = line.size};
        memcpy(event->line, line.data, line.size);
    }
    return event;
}

static void drop_oldest(struct logs *logs, struct log *log)
{
    struct event *event = log->oldest;

    log->oldest = event->next;
    log->bytes -= sizeof(*event) + event->size;
    logs->bytes -= sizeof(*event) + event->size;
    free(event);
    if (--log->count == 0) {
        link_remove(&log->link);
        logs->count--;
    }
}

/* Spares the log that has just been written to, since someone is about to read it. */
static void keep_to_allowance(struct logs *logs, const struct log *spared)
{
    size_t share = ALLOWANCE / logs->count;

    for (size_t turns = logs->count; turns && logs->bytes > ALLOWANCE; turns--) {
        struct log *log = CONTAINER_OF(link_rotate(&logs->in_use), struct log, link);

        if (log != spared && log != &logs->of_mount)
            while (log->bytes > share)
                drop_oldest(logs, log);
    }
}

void log_add(struct logs *logs, struct log *log, struct event_origin origin, const char *subject,
             const char *message)
{
    struct event *event = event_new(origin, subject, message);

    if (!event)
        return;

    HOLD(&logs->lock);

    if (log->count++ == 0) {
        log->oldest = event;
        link_append(&logs->in_use, &log->link);
        logs->count++;
    } else {
        log->newest->next = event;
    }
    log->newest = event;
    log->bytes += sizeof(*event) + event->size;
    logs->bytes += sizeof(*event) + event->size;
    keep_to_allowance(logs, log);
    if (log->count > MOST_EVENTS)
        drop_oldest(logs, log);
}

void log_clear(struct logs *logs, struct log *log)
{
    HOLD(&logs->lock);

    while (log->count)
        drop_oldest(logs, log);
}

void log_render(struct logs *logs, const struct log *log,
                bool (*may_see)(const void *viewer, struct event_origin origin), const void *viewer,
                struct buffer *out)
{
    HOLD(&logs->lock);

    for (const struct event *event = log->oldest; event; event = event->next)
        if (may_see(viewer, event->origin))
            buffer_put(out, (struct span){event->line, event->size});
}
