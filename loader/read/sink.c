#include "loader/read/sink.h"

void *sink_new(struct reader *reader, const struct sink_operations *operations, struct sink **place)
{
    *place = calloc(1, operations->size);
    if (*place)
        **place = (struct sink){.operations = operations, .reader = reader};
    return *place;
}

void sink_free(struct sink *sink)
{
    while (sink) {
        struct sink *next = sink->next;

        if (sink->operations->release)
            sink->operations->release(sink);
        free(sink);
        sink = next;
    }
}

int sink_end(struct sink *sink, struct error *error)
{
    int r = 0;

    for (; r == 0 && sink; sink = sink->next)
        r = sink->operations->end(sink, error);
    return r;
}

struct peek {
    struct sink sink;
    sink_chooser *choose;
    size_t size;
    char head[SINK_HEAD_SIZE];
};

static int peek_decide(struct sink *sink, struct error *error)
{
    struct peek *peek = CONTAINER_OF(sink, struct peek, sink);
    struct span head = {peek->head, peek->size};

    if (sink->next)
        return 0;

    int r = peek->choose(sink->reader, &head, &sink->next, error);

    return r < 0 ? r : sink_write(sink->next, head, error);
}

static int peek_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct peek *peek = CONTAINER_OF(sink, struct peek, sink);
    int r = 0;

    while (r == 0 && !sink->next && bytes.size > 0) {
        char byte = peek->head[peek->size++] = bytes.data[0];

        bytes = span_from(bytes, 1);
        if (byte == '\n' || peek->size == SINK_HEAD_SIZE)
            r = peek_decide(sink, error);
    }
    return r < 0 || !sink->next ? r : sink_write(sink->next, bytes, error);
}

int sink_peek(struct reader *reader, sink_chooser *choose, struct sink **place, struct error *error)
{
    static const struct sink_operations operations = {sizeof(struct peek), peek_write, peek_decide,
                                                      NULL};
    struct peek *peek = sink_new(reader, &operations, place);

    if (!peek)
        return error_memory(error);
    peek->choose = choose;
    return 0;
}
