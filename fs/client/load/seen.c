#include "fs/client/load/seen.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "fs/client/client.h"

struct digest {
    char text[16 + 2]; /* with the blank after it */
};

static struct digest digest_of(const struct seen *seen, const char *request)
{
    struct digest digest;

    snprintf(digest.text, sizeof(digest.text), "%016" PRIx64 " ",
             XXH3_64bits_withSeed(request, strlen(request), seen->id));
    return digest;
}

/* As the XDG Base Directory Specification has it. Returns NULL if there is no home. */
static char *state_path(const char *dictionary_path)
{
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    const struct passwd *user = home ? NULL : getpwuid(getuid());
    const bool is_set = state && *state == '/';
    const char *base = is_set ? state : user ? user->pw_dir : home;
    char *path;

    if (!base || asprintf(&path, "%s%s/dictfs/%016" PRIx64, base, is_set ? "" : "/.local/state",
                          XXH3_64bits(dictionary_path, strlen(dictionary_path))) < 0)
        return NULL;
    return path;
}

int seen_open(struct seen *seen, int dictionary, const char *path, struct error *error)
{
    const char *id = NULL;

    if (client_read(dictionary, "stats", &seen->lines) == 0)
        id = strstr(seen->lines.data, "\nid ");
    if (!id)
        return error_set(error, -EINVAL, "the id in the dictionary's stats cannot be read");
    seen->id = strtoull(id + strlen("\nid "), NULL, 10);
    seen->path = state_path(path);
    if (!seen->path)
        return error_set(error, -EINVAL, "there is nowhere to remember; set XDG_STATE_HOME");
    if (client_read(AT_FDCWD, seen->path, &seen->lines) < 0 && errno != ENOENT)
        return error_set(error, -errno, "%s: %s", seen->path, strerror(errno));
    return 0;
}

void seen_free(struct seen *seen)
{
    free(seen->path);
    buffer_free(&seen->lines);
}

/* The request's line with its end, or an empty span. */
static struct span find_line(const struct seen *seen, const char *request)
{
    const struct digest digest = digest_of(seen, request);
    struct span rest = buffer_span(&seen->lines);

    for (const char *end; (end = memchr(rest.data, '\n', rest.size));) {
        struct span line = span_between(rest.data, end + 1);

        if (span_starts_with(line, span_of(digest.text)))
            return line;
        rest = span_from(rest, line.size);
    }
    return SPAN("");
}

struct condition seen_get(const struct seen *seen, const char *request)
{
    const struct span line = find_line(seen, request);
    const size_t skipped = sizeof(struct digest) - 1;
    struct condition condition = {""};

    if (line.size > 0)
        snprintf(condition.header, sizeof(condition.header), "%.*s", (int)(line.size - skipped - 1),
                 line.data + skipped);
    return condition;
}

void seen_set(struct seen *seen, const char *request, const struct condition *condition)
{
    const struct span old = find_line(seen, request);

    if (old.size > 0) {
        size_t start = (size_t)(old.data - seen->lines.data);

        seen->lines.size -= old.size;
        memmove(seen->lines.data + start, old.data + old.size, seen->lines.size - start);
    }
    buffer_printf(&seen->lines, "%s%s\n", digest_of(seen, request).text, condition->header);
}

void seen_clear(struct seen *seen)
{
    buffer_clear(&seen->lines);
}

/* A failure shows when the file is made. */
static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

int seen_save(const struct seen *seen, struct error *error)
{
    char draft[PATH_MAX];

    snprintf(draft, sizeof(draft), "%s.XXXXXX", seen->path);
    make_parents(draft);

    CLEANUP(closep) int fd = mkostemp(draft, O_CLOEXEC);

    if (fd >= 0 && buffer_status(&seen->lines) == 0 &&
        client_write(fd, buffer_span(&seen->lines)) == 0 && fsync(fd) == 0 &&
        rename(draft, seen->path) == 0)
        return 0;

    int r = error_set(error, -errno, "%s: %s", seen->path, strerror(errno));

    unlink(draft);
    return r;
}
