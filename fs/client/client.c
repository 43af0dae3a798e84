#include "fs/client/client.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define READ_SIZE (256 * KIB)

/* Of a longer ending only the last bytes are kept, which have the extensions. */
#define MOST_ENDING 160

static struct scratch the_scratch;
static struct draft the_draft;

int client_open(const char *path, const char *entry, const char *what)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct statfs system;

    if (fd < 0) {
        complain_errno(STATUS_MISUSED, path);
        return -1;
    }
    if (fstatfs(fd, &system) == 0 && system.f_type == FUSE_SUPER_MAGIC &&
        (faccessat(fd, entry, F_OK, 0) == 0 || errno == EACCES))
        return fd;
    complain(STATUS_MISUSED, "%s is not %s", path, what);
    close(fd);
    return -1;
}

int client_open_dictionary(const char *path)
{
    return client_open(path, "query/", "a dictionary, which is a folder in a dictfs mount");
}

int client_open_input(const char *path)
{
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        complain_errno(STATUS_MISUSED, path);
    return fd;
}

int client_write(int fd, struct span bytes)
{
    while (bytes.size > 0) {
        ssize_t written = write(fd, bytes.data, bytes.size);

        if (written < 0)
            return -1;
        bytes = span_from(bytes, (size_t)written);
    }
    return 0;
}

int client_read(int folder, const char *path, struct buffer *out)
{
    CLEANUP(closep) int fd = openat(folder, path, O_RDONLY | O_CLOEXEC);

    buffer_clear(out);
    for (char *room; fd >= 0 && (room = buffer_reserve(out, READ_SIZE));) {
        ssize_t got = read(fd, room, READ_SIZE);

        if (got <= 0) {
            *room = '\0';
            return (int)got;
        }
        out->size += (size_t)got;
    }
    return -1;
}

static void remove_and_die(int number)
{
    if (*the_scratch.path)
        scratch_remove(&the_scratch);
    if (*the_draft.name)
        draft_remove(&the_draft);
    raise(number);
}

static void remove_on_signals(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    const struct sigaction action = {.sa_handler = remove_and_die, .sa_flags = (int)SA_RESETHAND};

    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        struct sigaction inherited;

        if (sigaction(signals[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

/* Processes in different containers can have one id. */
static void make_tag(char tag[TAG_SIZE])
{
    snprintf(tag, TAG_SIZE, "dictctl-%d-%06x", (int)getpid(),
             (unsigned)(scramble(clock_now()) >> 40));
}

static const char *message_about(const char *tag, const char *line)
{
    const char *ours = strstr(line, tag);

    if (!ours)
        return NULL;
    ours += strlen(tag);
    ours += *ours == '.';
    return span_starts_with(span_of(ours), SPAN(": ")) ? ours + strlen(": ") : ours;
}

/* The last that a folder's log says about a tag, or NULL. */
static const char *last_message_about(const char *tag, int folder, struct buffer *log)
{
    const char *last = NULL;

    if (client_read(folder, "log", log) == 0)
        for (char *rest = log->data, *line; (line = strsep(&rest, "\n"));)
            last = message_about(tag, line) ?: last;
    return last;
}

const struct draft *draft_make(int mount, const char *path)
{
    CLEANUP(buffer_free) struct buffer log = {0};

    the_draft.mount = mount;
    the_draft.name[0] = '.';
    make_tag(the_draft.name + 1);
    remove_on_signals();
    if (mkdirat(mount, the_draft.name, 0777) == 0)
        return &the_draft;

    int code = errno;
    const char *cause = last_message_about(the_draft.name, mount, &log);

    if (cause)
        complain(STATUS_FAILED, "%s", cause);
    complain(STATUS_FAILED, "%s: %s", path, strerror(code));
    return NULL;
}

void draft_remove(const struct draft *draft)
{
    unlinkat(draft->mount, draft->name, AT_REMOVEDIR);
}

const struct scratch *scratch_name(int dictionary, const char *folder, const char *ending)
{
    struct scratch *scratch = &the_scratch;
    size_t size = strlen(ending);

    scratch->dictionary = dictionary;
    make_tag(scratch->tag);
    snprintf(scratch->path, sizeof(scratch->path), "%s/.%.*s%s%s", folder,
             (int)sizeof(scratch->tag), scratch->tag, size ? "." : "",
             ending + size - MIN(size, MOST_ENDING));
    remove_on_signals();
    return scratch;
}

int scratch_create(const struct scratch *scratch)
{
    return openat(scratch->dictionary, scratch->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  0600);
}

void scratch_remove(const struct scratch *scratch)
{
    unlinkat(scratch->dictionary, scratch->path, 0);
}

const char *scratch_message(const struct scratch *scratch, const char *line)
{
    return message_about(scratch->tag, line);
}

enum status scratch_complain(const struct scratch *scratch, const char *dictionary_path)
{
    CLEANUP(buffer_free) struct buffer log = {0};
    int code = errno;
    const char *last = last_message_about(scratch->tag, scratch->dictionary, &log);

    if (last)
        complain(STATUS_FAILED, "%s", last);

    /* Bad input is always explained. After any other failure the line may be an earlier note. */
    if (!last || code != EBADMSG)
        complain(STATUS_FAILED, "%s: %s", dictionary_path, strerror(code));
    return STATUS_FAILED;
}
