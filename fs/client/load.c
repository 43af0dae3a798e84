/*
 * dictctl load: writes one staged name and renames it, so that nothing short of the rename commits.
 * One file goes as it is, and several go as a bundle.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/client/client.h"
#include "loader/read/bundle.h"

#define WRITE_SIZE MIB
#define BAR_WIDTH 30
#define REDRAW_AFTER (SECOND / 10)

struct progress {
    bool shown;
    uint64_t done, total; /* `total` is 0 if it cannot be known */
    uint64_t drawn_at;
};

struct transfer {
    const char *dictionary_path;
    const struct scratch *scratch;
    int fd;
    bool bundled;
    struct buffer frame;
    struct progress progress;
};

static bool replacing;

static void progress_advance(struct progress *progress, size_t bytes)
{
    uint64_t now = clock_now();

    progress->done += bytes;
    if (!progress->shown || now - progress->drawn_at < REDRAW_AFTER)
        return;
    progress->drawn_at = now;
    fputc('\r', stderr);
    if (progress->total) {
        int percent = (int)(100 * MIN(progress->done, progress->total) / progress->total);
        char bar[BAR_WIDTH + 1] = {0};

        memset(bar, '#', (size_t)percent * BAR_WIDTH / 100);
        fprintf(stderr, "[%-*s] %3d%% ", BAR_WIDTH, bar, percent);
    }
    fprintf(stderr, "%.1f MiB", (double)progress->done / MIB);
}

static void progress_erase(const struct progress *progress)
{
    int saved = errno;

    if (progress->shown)
        fputs("\r\033[K", stderr);
    errno = saved;
}

/* Also finds a missing file before anything has been sent. */
static enum status progress_start(struct progress *progress, char *const *files, int count)
{
    bool known = true;

    for (int i = 0; i < count; i++) {
        struct stat file;

        if ((strcmp(files[i], "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(files[i], &file)) < 0)
            return complain_errno(STATUS_MISUSED, files[i]);
        known &= S_ISREG(file.st_mode);
        progress->total = known ? progress->total + (uint64_t)file.st_size : 0;
    }
    progress->shown = isatty(STDERR_FILENO);
    return STATUS_DONE;
}

static enum status transfer_fail(const struct transfer *transfer)
{
    progress_erase(&transfer->progress);
    return scratch_complain(transfer->scratch, transfer->dictionary_path);
}

/* Sends the payload that lies after the room for a frame's head. Outside a bundle, only data. */
static int send_frame(struct transfer *transfer, enum bundle_frame kind, size_t size)
{
    struct span frame = {transfer->frame.data, BUNDLE_HEAD_SIZE + size};

    if (!transfer->bundled)
        return kind == BUNDLE_DATA ? client_write(transfer->fd, span_from(frame, BUNDLE_HEAD_SIZE))
                                   : 0;
    transfer->frame.data[0] = (char)kind;
    store32(transfer->frame.data + 1, (uint32_t)size);
    return client_write(transfer->fd, frame);
}

static const char *name_of(const char *path)
{
    return strcmp(path, "-") == 0 ? "stdin" : basename(path);
}

static enum status send_file(struct transfer *transfer, const char *path)
{
    CLEANUP(closep) int fd = client_open_input(path);
    char *payload = transfer->frame.data + BUNDLE_HEAD_SIZE;
    ssize_t got;

    if (fd < 0)
        return STATUS_MISUSED;
    if (send_frame(transfer, BUNDLE_FILE, (size_t)(stpcpy(payload, name_of(path)) - payload)) < 0)
        return transfer_fail(transfer);
    while ((got = read(fd, payload, WRITE_SIZE - BUNDLE_HEAD_SIZE)) > 0) {
        if (send_frame(transfer, BUNDLE_DATA, (size_t)got) < 0)
            return transfer_fail(transfer);
        progress_advance(&transfer->progress, (size_t)got);
    }
    if (got == 0)
        return STATUS_DONE;
    progress_erase(&transfer->progress);
    return complain_errno(STATUS_FAILED, path);
}

static enum status send_files(struct transfer *transfer, char *const *files, int count)
{
    enum status status = STATUS_DONE;

    if (transfer->bundled && client_write(transfer->fd, SPAN(BUNDLE_MAGIC)) < 0)
        return transfer_fail(transfer);
    for (int i = 0; status == STATUS_DONE && i < count; i++)
        status = send_file(transfer, files[i]);
    if (status == STATUS_DONE && send_frame(transfer, BUNDLE_END, 0) < 0)
        return transfer_fail(transfer);
    return status;
}

/* Takes the dot off the staged name. */
static int commit(const struct scratch *scratch)
{
    const char *dot = strchr(scratch->path, '.');
    char plain[PATH_MAX];

    snprintf(plain, sizeof(plain), "%.*s%s", (int)(dot - scratch->path), scratch->path, dot + 1);
    return renameat(scratch->dictionary, scratch->path, scratch->dictionary, plain);
}

static enum status transfer_run(struct transfer *transfer, char *const *files, int count)
{
    transfer->fd = scratch_create(transfer->scratch);
    if (transfer->fd < 0)
        return transfer_fail(transfer);

    enum status status = send_files(transfer, files, count);

    if (status != STATUS_DONE)
        close(transfer->fd);
    else if (close(transfer->fd) < 0 || commit(transfer->scratch) < 0)
        status = transfer_fail(transfer);

    if (status != STATUS_DONE)
        scratch_remove(transfer->scratch);
    else
        progress_erase(&transfer->progress);
    return status;
}

static enum status load_run(char *const *operands, int count)
{
    CLEANUP(closep) int dictionary = client_open_dictionary(operands[0]);
    struct transfer transfer = {.dictionary_path = operands[0], .bundled = count > 2};

    if (dictionary < 0 ||
        progress_start(&transfer.progress, operands + 1, count - 1) != STATUS_DONE)
        return STATUS_MISUSED;
    if (!buffer_reserve(&transfer.frame, WRITE_SIZE))
        return complain_errno(STATUS_FAILED, operands[0]);
    transfer.scratch = scratch_name(dictionary, replacing ? "replace" : "load",
                                    transfer.bundled ? "files" : name_of(operands[1]));

    enum status status = transfer_run(&transfer, operands + 1, count - 1);

    buffer_free(&transfer.frame);
    return status;
}

static enum status load_set(UNUSED int option, UNUSED const char *value)
{
    replacing = true;
    return STATUS_DONE;
}

const struct command command_load = {
    .name = "load",
    .arguments = "[--replace] DIR FILE...",
    .summary = "Load files into a dictionary as one transaction.",
    .help = "  --replace   the files' rows become the whole dictionary\n\n"
            "A FILE of - is the standard input. After a failure or a signal nothing has changed.\n",
    .options = (const struct option[]){{"replace", no_argument, NULL, 'r'}, COMMON_OPTIONS},
    .least_operands = 2,
    .most_operands = INT_MAX,
    .set = load_set,
    .run = load_run,
};
