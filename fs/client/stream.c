#include "fs/client/stream.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "fs/base/machine.h"
#include "fs/client/client.h"
#include "fs/library/source.h"

#define READ_SIZE (256 * KIB)

/* A read this short shows that the writer is no faster than we are, which saves asking. */
#define TRICKLE KIB

/* How long a table's first lines wait for more, since a title may come before its header does. */
#define OPENING_MILLISECONDS 100

/* One thread reads, so more than a few would only wait for it. */
#define MOST_THREADS 8

struct stream {
    const char *dictionary_path, *input_name;
    int fd;
    struct join_options options;
    struct budget work;

    struct dictfs *source;
    struct view *view;
    struct pool *pool;
    struct join *join;
    struct buffer bytes;

    int output_failure; /* an errno */
    struct error error;
};

static void stream_free(struct stream *stream)
{
    join_free(stream->join);
    if (stream->pool)
        pool_free(stream->pool);
    view_unrefp(&stream->view);
    dictfs_close(stream->source);
    buffer_free(&stream->bytes);
    closep(&stream->fd);
}

static int write_answer(void *context, struct span bytes, struct error *error)
{
    struct stream *stream = context;

    if (client_write(STDOUT_FILENO, bytes) == 0)
        return 0;
    stream->output_failure = errno;
    return error_set(error, -EIO, "the answer cannot be written");
}

static void print_note(UNUSED void *context, const char *message)
{
    complain(STATUS_DONE, "%s", message);
}

static enum status fail(const struct stream *stream, int code, const char *where)
{
    /* A worker thread blocks the signal that ends a filter quietly once its reader has gone. */
    if (stream->output_failure == EPIPE)
        raise(SIGPIPE);
    if (stream->output_failure)
        return complain(STATUS_FAILED, "standard output: %s", strerror(stream->output_failure));
    return complain(code == -EINVAL ? STATUS_MISUSED : STATUS_FAILED, "%s: %s", where,
                    stream->error.message);
}

static enum status stream_open(struct stream *stream)
{
    int r = source_open(stream->dictionary_path, &stream->source, &stream->error);

    if (r == 0)
        r = source_update(stream->source, &stream->view, &stream->error);
    if (r < 0)
        return complain(r == -ENOENT || r == -EINVAL ? STATUS_MISUSED : STATUS_FAILED, "%s",
                        stream->error.message);

    struct version *version = stream->view->version;

    if (stream->options.purpose == PURPOSE_JOIN && probe_width(version->schema) == 0)
        return complain(STATUS_FAILED, "%s has no columns yet; load it first",
                        stream->dictionary_path);
    if (!buffer_reserve(&stream->bytes, READ_SIZE) ||
        pool_new(MIN(machine_cpus(), MOST_THREADS), &stream->pool) < 0)
        return complain(STATUS_FAILED, "%s", strerror(ENOMEM));
    r = join_new(version, &stream->options, stream->pool, &stream->work, &stream->join,
                 &stream->error);
    return r < 0 ? fail(stream, r, stream->dictionary_path) : STATUS_DONE;
}

static bool has_paused(const struct stream *stream, size_t latest_read)
{
    bool opening = stream->options.purpose == PURPOSE_JOIN && !join_knows_format(stream->join);
    struct pollfd input = {.fd = stream->fd, .events = POLLIN};

    if (!opening && latest_read < TRICKLE)
        return true;
    return poll(&input, 1, opening ? OPENING_MILLISECONDS : 0) == 0;
}

static enum status stream_take(struct stream *stream, struct span bytes)
{
    if (source_update(stream->source, &stream->view, &stream->error) < 0)
        return complain(STATUS_FAILED, "%s", stream->error.message);

    int r = join_set_version(stream->join, stream->view->version, &stream->error);

    if (r == -EBUSY)
        return fail(stream, r, stream->dictionary_path);
    if (r == 0)
        r = join_write(stream->join, bytes, &stream->error);
    if (r == 0 && has_paused(stream, bytes.size))
        r = join_pause(stream->join, &stream->error);
    return r < 0 ? fail(stream, r, stream->input_name) : STATUS_DONE;
}

static enum status stream_run(struct stream *stream)
{
    enum status status = stream_open(stream);
    ssize_t got = 0;

    while (status == STATUS_DONE && (got = read(stream->fd, stream->bytes.data, READ_SIZE)) > 0)
        status = stream_take(stream, (struct span){stream->bytes.data, (size_t)got});
    if (status != STATUS_DONE)
        return status;
    if (got < 0)
        return complain_errno(STATUS_FAILED, stream->input_name);

    int r = join_end(stream->join, &stream->error);

    return r < 0 ? fail(stream, r, stream->input_name) : STATUS_DONE;
}

enum status stream_answer(const char *dictionary, const char *input, struct join_options options,
                          uint64_t *misses)
{
    CLEANUP(stream_free)
    struct stream stream = {
        .dictionary_path = dictionary,
        .input_name = strcmp(input, "-") == 0 ? "standard input" : input,
        .fd = client_open_input(input),
        .options = options,
        .work = BUDGET(1024 * MIB), /* a limit, under which a row may be as long as any load's */
    };

    stream.options.file_name = basename(stream.input_name);
    stream.options.write = write_answer;
    stream.options.note = print_note;
    stream.options.context = &stream;

    enum status status = stream.fd < 0 ? STATUS_MISUSED : stream_run(&stream);

    if (misses)
        *misses = stream.join ? join_counts(stream.join)->misses : 0;
    return status;
}
