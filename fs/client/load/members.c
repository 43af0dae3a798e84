#include "fs/client/load/members.h"

#include <archive.h>
#include <archive_entry.h>
#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>

#define TAR_BLOCK 512

struct members {
    struct source member;
    struct source *source;
    struct archive *archive;
    const char *pattern;
    char first[NAME_MAX + 1]; /* the name of the first member that was given */
    int64_t end_of_entries;   /* of those so far, in a tar file */
    int failure;              /* of the source */
    struct error error;
    char block[256 * KIB];
};

static const char *const workbooks[] = {"*.xls[xmb]", "*.ods", NULL};
static const char *const ignored[] = {"__MACOSX/*", ".*", "Thumbs.db", NULL};
static const char *const notices[] = {
    "readme*", "licen[cs]e", "licen[cs]e.*", "copying*", "copyright*", "changelog*", NULL};

/* By the whole path or its last name. */
static bool matches(const char *pattern, const char *path, int flags)
{
    return fnmatch(pattern, path, flags) == 0 || fnmatch(pattern, basename(path), flags) == 0;
}

static bool matches_any(const char *const *patterns, const char *path)
{
    while (*patterns && !matches(*patterns, path, FNM_CASEFOLD))
        patterns++;
    return *patterns;
}

/* Only these, since libarchive would run programs for some others. */
static struct archive *reader_new(void)
{
    struct archive *archive = archive_read_new();

    /* It converts the members' names to the locale's encoding. */
    setlocale(LC_CTYPE, "C.UTF-8");
    if (archive) {
        archive_read_support_filter_bzip2(archive);
        archive_read_support_filter_gzip(archive);
        archive_read_support_filter_xz(archive);
        archive_read_support_filter_zstd(archive);
        archive_read_support_format_tar(archive);
        archive_read_support_format_zip_streamable(archive);
    }
    return archive;
}

bool is_archive(const char *name, struct span head)
{
    struct archive *archive = matches_any(workbooks, name) ? NULL : reader_new();
    struct archive_entry *entry;
    int status = archive ? archive_read_open_memory(archive, head.data, head.size) : ARCHIVE_FATAL;

    if (status == ARCHIVE_OK)
        status = archive_read_next_header(archive, &entry);
    archive_read_free(archive);
    return status == ARCHIVE_OK || status == ARCHIVE_WARN;
}

static la_ssize_t read_block(UNUSED struct archive *archive, void *context, const void **block)
{
    struct members *members = context;
    ssize_t got = members->source->read(members->source, members->block, sizeof(members->block),
                                        &members->error);

    *block = members->block;
    if (got < 0)
        members->failure = (int)got;
    return got < 0 ? ARCHIVE_FATAL : got;
}

static int explain(const struct members *members, struct error *error)
{
    const char *cause = archive_error_string(members->archive);

    if (!members->failure)
        return error_set(error, -EBADMSG, "the archive cannot be read: %s",
                         cause ? cause : "it is damaged or cut off");
    *error = members->error;
    return members->failure;
}

static ssize_t member_read(struct source *member, char *into, size_t most, struct error *error)
{
    struct members *members = CONTAINER_OF(member, struct members, member);
    la_ssize_t got = archive_read_data(members->archive, into, most);

    return got < 0 ? explain(members, error) : got;
}

int members_open(struct source *source, struct span head, const char *pattern,
                 struct members **result, struct error *error)
{
    CLEANUP(members_freep) struct members *members = calloc(1, sizeof(*members));

    if (!members) {
        source_free(source);
        return error_set(error, -ENOMEM, "%s", strerror(ENOMEM));
    }
    members->member.read = member_read;
    members->source = source;
    members->pattern = pattern;
    members->archive = reader_new();
    if (!members->archive)
        return error_set(error, -ENOMEM, "%s", strerror(ENOMEM));

    /* libarchive does not check gzip's CRC, and tar has none of its own for the data. */
    int r = span_starts_with(head, SPAN("\x1f\x8b")) ? source_gunzip(&members->source, error) : 0;

    if (r < 0)
        return r;

    /* So that it reads on past tar's end, to the checksum of any compression. */
    archive_read_set_format_option(members->archive, "tar", "read_concatenated_archives", "1");
    if (archive_read_open(members->archive, members, NULL, read_block, NULL) != ARCHIVE_OK)
        return explain(members, error);
    *result = TAKE(members);
    return 0;
}

void members_free(struct members *members)
{
    if (!members)
        return;
    archive_read_free(members->archive);
    source_free(members->source);
    free(members);
}

static const char *extension_of(const char *name)
{
    const char *dot = strrchr(name, '.');

    return dot ? dot : "";
}

/* Returns 1 for a member to load, and 0 for one to pass over. */
static int choose(const struct members *members, const char *path, mode_t type, struct error *error)
{
    const char *name = basename(path);

    if (type == AE_IFDIR || matches_any(ignored, path) ||
        (members->pattern && !matches(members->pattern, path, 0)))
        return 0;
    if (type != AE_IFREG)
        return error_set(error, -EBADMSG,
                         "%s is a link, or else no file; leave it out with --members",
                         excerpt(span_of(path)).text);
    if (!members->pattern && matches_any(notices, name))
        return error_set(error, -EBADMSG,
                         "%s is no table; choose the tables, as with --members '*.csv'",
                         excerpt(span_of(path)).text);
    if (!members->pattern && *members->first &&
        strcasecmp(extension_of(name), extension_of(members->first)) != 0)
        return error_set(error, -EBADMSG,
                         "it holds both %s and %s; choose the tables, as with --members '*.csv'",
                         excerpt(span_of(members->first)).text, excerpt(span_of(name)).text);
    return 1;
}

static int finish(struct members *members, struct error *error)
{
    const bool is_tar =
        (archive_format(members->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
    const void *rest;
    la_ssize_t got;

    /* libarchive takes a tar file that stops between two members for a whole one. */
    if (is_tar && archive_filter_bytes(members->archive, 0) < members->end_of_entries + TAR_BLOCK)
        return error_set(error, -EBADMSG, "the archive is cut off");
    while ((got = read_block(NULL, members, &rest)) > 0)
        continue;
    if (got < 0 || members->failure)
        return explain(members, error);
    if (!*members->first)
        return error_set(error, -ENOENT, "the archive has no file%s",
                         members->pattern ? " that matches --members" : "");
    return 0;
}

int members_next(struct members *members, struct source **member, struct error *error)
{
    struct archive *archive = members->archive;
    struct archive_entry *entry;
    const char *path = NULL;

    *member = NULL;
    for (int chosen = 0; !chosen;) {
        if (archive_file_count(archive) > 0 && archive_read_data_skip(archive) != ARCHIVE_OK)
            return explain(members, error);
        members->end_of_entries = archive_filter_bytes(archive, 0);

        /* A warning is about a name's encoding or an attribute. */
        int status = archive_read_next_header(archive, &entry);

        if (status == ARCHIVE_EOF)
            return finish(members, error);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return explain(members, error);
        path = archive_entry_pathname(entry);
        if (!path)
            return error_set(error, -EBADMSG, "the name of a member cannot be read");
        while (strncmp(path, "./", 2) == 0)
            path += 2;
        chosen =
            choose(members, path,
                   archive_entry_hardlink(entry) ? AE_IFLNK : archive_entry_filetype(entry), error);
        if (chosen < 0)
            return chosen;
    }
    source_set_name(&members->member, basename(path));
    if (!*members->first)
        memcpy(members->first, members->member.name, sizeof(members->first));
    *member = &members->member;
    return 0;
}
