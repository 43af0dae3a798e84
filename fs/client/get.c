/* dictctl get: values by their keys, from a mount or a snapshot. */
#include <limits.h>
#include <stdio.h>

#include "fs/client/stream.h"
#include "fs/library/source.h"

DEFINE_CLEANUP(dictfs_row *, dictfs_row_free)

/* A tab is awkward in a shell, so slashes may separate the parts of a key, as they do in keys/. */
static void separate_parts(char *key, size_t width)
{
    if (strchr(key, '\t'))
        return;
    for (size_t part = 1; part < width && (key = strchr(key, '/')); part++)
        *key = '\t';
}

/* Returns whether the key is there, or a negative errno. */
static int print_value(dictfs *dictionary, const char *key, dictfs_row **row)
{
    const char *value;
    size_t size;
    int r = dictfs_get(dictionary, key, strlen(key), row);

    if (r <= 0 || dictfs_columns(*row) == dictfs_key_columns(*row))
        return r;
    r = dictfs_value(*row, &value, &size);
    if (r < 0)
        return r;
    fwrite(value, 1, size, stdout);
    putchar('\n');
    return 1;
}

static enum status print_values(const char *path, char *const *keys, int count)
{
    CLEANUP(dictfs_closep) dictfs *dictionary = NULL;
    CLEANUP(dictfs_closep) dictfs *pinned = NULL;
    CLEANUP(dictfs_row_freep) dictfs_row *row = NULL;
    enum status status = STATUS_DONE;
    int r = dictfs_open(path, &dictionary);

    if (r < 0 || (r = dictfs_pin(dictionary, &pinned)) < 0)
        return complain(r == -ENOENT || r == -EINVAL ? STATUS_MISUSED : STATUS_FAILED, "%s",
                        dictfs_error());

    for (int i = 0; i < count; i++) {
        struct excerpt shown = excerpt(span_of(keys[i]));

        separate_parts(keys[i], probe_width(pinned->view->version->schema));
        r = print_value(pinned, keys[i], &row);
        if (r < 0)
            return complain(r == -EINVAL ? STATUS_MISUSED : STATUS_FAILED, "%s: %s", shown.text,
                            dictfs_error());
        if (r == 0) {
            fflush(stdout);
            status = complain(STATUS_FAILED, "%s has no key %s", path, shown.text);
        }
    }
    return status;
}

static enum status answer_lines(const char *path)
{
    const struct join_options options = {.purpose = PURPOSE_QUERY, .header = CHOICE_NO};
    uint64_t misses;
    enum status status = stream_answer(path, "-", options, &misses);

    return status == STATUS_DONE && misses > 0 ? STATUS_FAILED : status;
}

static enum status get_run(char *const *operands, int count)
{
    return count > 1 ? print_values(operands[0], operands + 1, count - 1)
                     : answer_lines(operands[0]);
}

static const struct option get_options[] = {COMMON_OPTIONS};

const struct command command_get = {
    .name = "get",
    .arguments = "DIR [KEY...]",
    .summary = "Print the value of each key, from a dictionary or a snapshot.",
    .help =
        "A slash or a tab separates the parts of a key. Put -- before keys that may start with\n"
        "a hyphen. The exit status is 1 if any key is missing.\n\n"
        "Without KEY it answers each line of the standard input at once, as query/ would.\n",
    .options = get_options,
    .least_operands = 1,
    .most_operands = INT_MAX,
    .run = get_run,
};
