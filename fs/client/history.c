/* dictctl history and rollback: a dictionary's versions/, for a person. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "dict/base/digits.h"
#include "dict/base/spelling.h"
#include "fs/client/client.h"
#include "fs/client/stats.h"

#define RESTORE_PREFIX " restore: "

static int open_with_history(const char *path)
{
    CLEANUP(closep) int dictionary = client_open_dictionary(path);

    if (dictionary < 0)
        return -1;
    if (faccessat(dictionary, "versions", F_OK, 0) == 0)
        return dup(dictionary);
    if (errno == ENOENT)
        complain(STATUS_MISUSED, "%s keeps no versions: add `keep N` to its schema", path);
    else
        complain_errno(STATUS_MISUSED, path);
    return -1;
}

/* `folder` is that of a kept version, or "." for the current one. */
static enum status print_version_line(int dictionary, const char *folder)
{
    CLEANUP(buffer_free) struct buffer stats = {0};
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/stats", folder);

    /* A version that was let go since the listing is no failure. */
    if (client_read(dictionary, path, &stats) < 0)
        return errno == ENOENT ? STATUS_DONE : complain_errno(STATUS_FAILED, path);
    if (stats_figure(&stats, "damaged")) {
        printf("%7s  damaged\n", strcmp(folder, ".") == 0 ? "current" : basename(folder));
        return STATUS_DONE;
    }
    printf("%7" PRIu64 " %13" PRIu64 " %8s  %s%s\n", stats_figure(&stats, "version"),
           stats_figure(&stats, "rows"), size_word(stats_figure(&stats, "bytes")).text,
           time_word((time_t)stats_figure(&stats, "last_load_time")).text,
           strcmp(folder, ".") == 0 ? "  current" : "");
    return STATUS_DONE;
}

static int is_version(const struct dirent *entry)
{
    return is_digit(entry->d_name[0]);
}

static enum status history_run(char *const *operands, UNUSED int operand_count)
{
    CLEANUP(closep) int dictionary = open_with_history(operands[0]);
    CLEANUP(freep) struct dirent **entries = NULL;

    if (dictionary < 0)
        return STATUS_MISUSED;

    int count = scandirat(dictionary, "versions", &entries, is_version, versionsort);

    if (count < 0)
        return complain_errno(STATUS_FAILED, operands[0]);
    printf("%7s %13s %8s  %s\n", "VERSION", "ROWS", "MEMORY", "LAST LOAD");

    enum status status = print_version_line(dictionary, ".");

    while (count-- > 0) {
        char folder[sizeof("versions/") + NAME_MAX];

        snprintf(folder, sizeof(folder), "versions/%s", entries[count]->d_name);
        status = print_version_line(dictionary, folder) ?: status;
        free(entries[count]);
    }
    return status;
}

const struct command command_history = {
    .name = "history",
    .arguments = "DIR",
    .summary = "List a dictionary's current version and those that it keeps, newest first.",
    .help = "`keep N` in the schema keeps them. DIR/versions/N/changes.tsv shows how one differs\n"
            "from the current rows.\n",
    .options = (const struct option[]){COMMON_OPTIONS},
    .least_operands = 1,
    .most_operands = 1,
    .run = history_run,
};

static int write_restore(int dictionary, const char *version)
{
    int file = openat(dictionary, "versions/restore", O_WRONLY | O_TRUNC | O_CLOEXEC);

    if (file < 0)
        return -1;

    int written = dprintf(file, "%s\n", version), code = errno;

    if (written >= 0)
        return close(file);
    close(file);
    errno = code;
    return -1;
}

/* What the log last said of a restore, or NULL. */
static const char *last_message(int dictionary, struct buffer *log)
{
    const char *last = NULL;

    if (client_read(dictionary, "log", log) < 0)
        return NULL;
    for (char *rest = log->data, *line, *message; (line = strsep(&rest, "\n"));)
        if ((message = strstr(line, RESTORE_PREFIX)))
            last = message + strlen(RESTORE_PREFIX);
    return last;
}

static enum status rollback_run(char *const *operands, int operand_count)
{
    CLEANUP(closep) int dictionary = open_with_history(operands[0]);
    CLEANUP(buffer_free) struct buffer log = {0};

    if (dictionary < 0)
        return STATUS_MISUSED;

    int code =
        write_restore(dictionary, operand_count > 1 ? operands[1] : "previous") < 0 ? errno : 0;

    /* The kernel refuses a caller who may not write, and the log hears nothing of that. */
    const char *message = code == EACCES || code == EROFS ? NULL : last_message(dictionary, &log);

    if (code)
        return complain(STATUS_FAILED, "%s: %s", operands[0], message ?: strerror(code));
    if (message)
        puts(message);
    return STATUS_DONE;
}

const struct command command_rollback = {
    .name = "rollback",
    .arguments = "DIR [N]",
    .summary = "Make the rows of kept version N current again; by default, of the newest.",
    .help =
        "The version that this supersedes is kept too, so a second rollback undoes the first.\n",
    .options = (const struct option[]){COMMON_OPTIONS},
    .least_operands = 1,
    .most_operands = 2,
    .run = rollback_run,
};
