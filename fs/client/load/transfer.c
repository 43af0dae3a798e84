#include "fs/client/load/transfer.h"

#include <stdio.h>
#include <unistd.h>

#include "loader/read/bundle.h"

#define WRITE_SIZE MIB

static enum status fail(const struct transfer *transfer)
{
    progress_erase(&transfer->progress);
    return scratch_complain(transfer->scratch, transfer->dictionary_path);
}

/* Sends the payload that lies after the room for a frame's head. Outside a bundle, only data. */
static int send_frame(struct transfer *transfer, enum bundle_frame kind, size_t size)
{
    struct span frame = {transfer->frame, BUNDLE_HEAD_SIZE + size};

    if (!transfer->bundled)
        return kind == BUNDLE_DATA ? client_write(transfer->fd, span_from(frame, BUNDLE_HEAD_SIZE))
                                   : 0;
    transfer->frame[0] = (char)kind;
    store32(transfer->frame + 1, (uint32_t)size);
    return client_write(transfer->fd, frame);
}

static int begin(struct transfer *transfer, const char *name)
{
    transfer->scratch =
        scratch_name(transfer->dictionary, transfer->folder, transfer->bundled ? "" : name);
    transfer->frame = malloc(WRITE_SIZE);
    transfer->fd = transfer->frame ? scratch_create(transfer->scratch) : -1;
    if (transfer->fd < 0)
        return -1;
    return transfer->bundled ? client_write(transfer->fd, SPAN(BUNDLE_MAGIC)) : 0;
}

enum status transfer_send(struct transfer *transfer, struct source *source, const char *label)
{
    if (!transfer->scratch && begin(transfer, source->name) < 0)
        return fail(transfer);

    char *payload = transfer->frame + BUNDLE_HEAD_SIZE;
    struct error error;
    ssize_t got;

    if (send_frame(transfer, BUNDLE_FILE, (size_t)(stpcpy(payload, source->name) - payload)) < 0)
        return fail(transfer);
    while ((got = source->read(source, payload, WRITE_SIZE - BUNDLE_HEAD_SIZE, &error)) > 0) {
        if (send_frame(transfer, BUNDLE_DATA, (size_t)got) < 0)
            return fail(transfer);
        progress_advance(&transfer->progress, (size_t)got);
    }
    if (got == 0)
        return STATUS_DONE;
    progress_erase(&transfer->progress);
    return complain(STATUS_FAILED, "%s: %s", label, error.message);
}

/* Takes the dot off the staged name. */
static int unstage(const struct scratch *scratch)
{
    const char *dot = strchr(scratch->path, '.');
    char plain[PATH_MAX];

    snprintf(plain, sizeof(plain), "%.*s%s", (int)(dot - scratch->path), scratch->path, dot + 1);
    return renameat(scratch->dictionary, scratch->path, scratch->dictionary, plain);
}

static void print_warnings(const struct transfer *transfer)
{
    CLEANUP(buffer_free) struct buffer log = {0};

    if (client_read(transfer->dictionary, "log", &log) < 0)
        return;
    for (char *rest = log.data, *line; (line = strsep(&rest, "\n"));) {
        const char *message = scratch_message(transfer->scratch, line);

        if (message && strstr(message, ": warning: "))
            complain(STATUS_DONE, "%s", message);
    }
}

enum status transfer_commit(struct transfer *transfer)
{
    if (send_frame(transfer, BUNDLE_END, 0) < 0)
        return fail(transfer);

    int closed = close(transfer->fd);

    transfer->fd = -1;
    if (closed < 0 || unstage(transfer->scratch) < 0)
        return fail(transfer);
    progress_erase(&transfer->progress);
    print_warnings(transfer);
    transfer->scratch = NULL;
    return STATUS_DONE;
}

void transfer_free(struct transfer *transfer)
{
    if (transfer->scratch) {
        closep(&transfer->fd);
        scratch_remove(transfer->scratch);
    }
    free(transfer->frame);
}
