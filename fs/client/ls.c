/* dictctl ls: one line from each dictionary's `stats`. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "fs/client/client.h"
#include "fs/client/stats.h"
#include "fs/text/printable.h"

static enum status print_dictionary(int root, const char *name, int width)
{
    CLEANUP(buffer_free) struct buffer stats = {0};
    CLEANUP(buffer_free) struct buffer shown = {0};
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/stats", name);
    printable_put(span_of(name), &shown);
    buffer_put_byte(&shown, '\0');
    if (shown.failed)
        return complain_errno(STATUS_FAILED, "a name");

    /* A dictionary that was dropped since the listing is no failure. */
    if (client_read(root, path, &stats) < 0)
        return errno == ENOENT ? STATUS_DONE : complain_errno(STATUS_FAILED, shown.data);

    uint64_t rows = stats_figure(&stats, "rows"), bytes = stats_figure(&stats, "bytes");

    printf("%-*s %13" PRIu64 " %8s %10.2f  %s\n", width, shown.data, rows, size_word(bytes).text,
           rows ? (double)bytes / (double)rows : 0,
           time_word((time_t)stats_figure(&stats, "last_load_time")).text);
    return STATUS_DONE;
}

static int is_dictionary(const struct dirent *entry)
{
    return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
           strcmp(entry->d_name, "..") != 0;
}

static enum status ls_run(char *const *operands, UNUSED int operand_count)
{
    CLEANUP(closep) int root = client_open(operands[0], "metrics", "a dictfs mount point");
    CLEANUP(freep) struct dirent **entries = NULL;
    enum status status = STATUS_DONE;
    int width = (int)strlen("NAME");

    if (root < 0)
        return STATUS_MISUSED;

    int count = scandirat(root, ".", &entries, is_dictionary, alphasort);

    if (count < 0)
        return complain_errno(STATUS_FAILED, operands[0]);
    for (int i = 0; i < count; i++)
        width = MAX(width, (int)strlen(entries[i]->d_name));
    printf("%-*s %13s %8s %10s  %s\n", width, "NAME", "ROWS", "MEMORY", "BYTES/ROW", "LAST LOAD");
    for (int i = 0; i < count; i++) {
        if (print_dictionary(root, entries[i]->d_name, width) != STATUS_DONE)
            status = STATUS_FAILED;
        free(entries[i]);
    }
    return status;
}

const struct command command_ls = {
    .name = "ls",
    .arguments = "MOUNTPOINT",
    .summary = "List the dictionaries with their rows, memory, bytes a row and last load.",
    .help = "Sizes are in powers of 1024 and times are local. Each dictionary's `stats` has the\n"
            "exact figures.\n",
    .options = (const struct option[]){COMMON_OPTIONS},
    .least_operands = 1,
    .most_operands = 1,
    .run = ls_run,
};
