/*
 * Unpacks a bundle: each of its files gets a chain of sinks of its own, and all share the handler.
 */
#include "loader/read/bundle.h"

#include "loader/read/sink.h"
#include "loader/text/scan.h"

struct bundle {
    struct sink sink;
    char head[BUNDLE_HEAD_SIZE];
    size_t head_size;
    size_t left; /* of the payload, once the head is whole */
    char name[BUNDLE_NAME_MOST];
    size_t name_size;
    bool ended;
};

static int end_file(struct bundle *bundle, struct error *error)
{
    int r = sink_end(bundle->sink.next, error);

    sink_free(TAKE(bundle->sink.next));
    return r;
}

static int begin_file(struct bundle *bundle, struct error *error)
{
    struct reader *reader = bundle->sink.reader;
    int r = reader_set_name(reader, (struct span){bundle->name, bundle->name_size}, error);

    reader->files++;
    return r < 0 ? r : sink_peek(reader, decompress_choose, &bundle->sink.next, error);
}

static int begin_frame(struct bundle *bundle, struct error *error)
{
    char kind = bundle->head[0];

    bundle->left = load32(bundle->head + 1);
    bundle->name_size = 0;
    if (kind == BUNDLE_DATA && bundle->sink.next)
        return 0;
    bundle->ended = kind == BUNDLE_END && bundle->left == 0;
    if (bundle->ended || (kind == BUNDLE_FILE && bundle->left <= BUNDLE_NAME_MOST))
        return end_file(bundle, error);
    return error_set(error, -EBADMSG, "the bundle of files has a bad frame");
}

/* Takes as much of one frame off `bytes` as they hold. */
static int take_frame(struct bundle *bundle, struct span *bytes, struct error *error)
{
    size_t wanted = BUNDLE_HEAD_SIZE - bundle->head_size;
    struct span piece = {bytes->data, MIN(bytes->size, wanted ? wanted : bundle->left)};
    int r = 0;

    *bytes = span_from(*bytes, piece.size);
    if (wanted) {
        memcpy(bundle->head + bundle->head_size, piece.data, piece.size);
        bundle->head_size += piece.size;
        if (piece.size < wanted)
            return 0;
        r = begin_frame(bundle, error);
    } else if (bundle->head[0] == BUNDLE_FILE) {
        memcpy(bundle->name + bundle->name_size, piece.data, piece.size);
        bundle->name_size += piece.size;
        bundle->left -= piece.size;
    } else {
        r = sink_write(bundle->sink.next, piece, error);
        bundle->left -= piece.size;
    }
    if (r < 0 || bundle->left > 0)
        return r;
    bundle->head_size = 0;
    return bundle->head[0] == BUNDLE_FILE ? begin_file(bundle, error) : 0;
}

static int bundle_write(struct sink *sink, struct span bytes, struct error *error)
{
    struct bundle *bundle = CONTAINER_OF(sink, struct bundle, sink);
    int r = 0;

    while (r == 0 && bytes.size > 0)
        r = bundle->ended
                ? error_set(error, -EBADMSG, "bytes follow the end of the bundle of files")
                : take_frame(bundle, &bytes, error);
    return r;
}

static int bundle_end(struct sink *sink, struct error *error)
{
    if (CONTAINER_OF(sink, struct bundle, sink)->ended)
        return 0;
    return error_set(error, -EBADMSG, "the bundle of files is cut off");
}

int bundle_choose(struct reader *reader, struct span *head, struct sink **place,
                  struct error *error)
{
    static const struct sink_operations operations = {sizeof(struct bundle), bundle_write,
                                                      bundle_end, NULL};

    if (!span_starts_with(*head, SPAN(BUNDLE_MAGIC)))
        return decompress_choose(reader, head, place, error);
    *head = span_from(*head, strlen(BUNDLE_MAGIC));
    return sink_new(reader, &operations, place) ? 0 : error_memory(error);
}
