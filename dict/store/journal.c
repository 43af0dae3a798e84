/*
 *     | magic, version, salt, checksum | watermark | watermark | record | record | ...
 *
 * A record that fails its checksum is either the torn end of a commit that nobody was told of, or
 * damage. The watermarks tell which: each is a size that the journal had durably reached. One is
 * written after each commit's sync and becomes durable with the next, so a commit costs a single
 * sync; they take turns, so a power cut can tear only one. Whole records past the watermark count
 * all the same.
 *
 * Checksums are seeded with the journal's salt and their own offset, so neither a row's bytes nor a
 * block left over from another journal can pass for a record.
 */
#include "dict/store/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "dict/base/seed.h"

#define MAGIC   \
    SPAN("\x89" \
         "DICTJN\n")

/* Marks and records both start with a checksum of their rest, and a size. */
#define HEAD_SIZE 16
#define WATERMARKS 2
#define WATERMARKS_AT 32
#define HEADER_SIZE (WATERMARKS_AT + WATERMARKS * HEAD_SIZE)

/* The disk space that must stay set aside after a record. */
static const size_t spare_after[] = {
    [URGENCY_NONE] = 512 * KIB,
    [URGENCY_DELETE] = 64 * KIB,
    [URGENCY_DROP] = 0,
};

static uint64_t checksum_at(const struct journal *journal, struct span piece, uint64_t offset)
{
    return XXH3_64bits_withSeed(piece.data + 8, piece.size - 8, journal->salt + offset);
}

static uint64_t watermark_offset(unsigned watermark)
{
    return WATERMARKS_AT + (uint64_t)watermark * HEAD_SIZE;
}

static int cannot(const struct journal *journal, int code, const char *verb, struct error *error)
{
    return folder_error(journal->folder, code, verb, journal->name, error);
}

static int damaged(const struct journal *journal, const char *what, struct error *error)
{
    return folder_damaged(journal->folder, journal->name, what, error);
}

void journal_close(struct journal *journal)
{
    const struct folder *folder = journal->folder;

    buffer_free(&journal->record);
    if (journal->fd < 0)
        return;
    close(journal->fd);
    if (strcmp(journal->name, JOURNAL_DRAFT_NAME) == 0)
        folder->io->remove(folder->fd, journal->name);
}

/* Reads into journal->record. Returns 1, or 0 if the file ends too soon. */
static int read_piece(struct journal *journal, uint64_t offset, size_t size, struct error *error)
{
    char *to = buffer_array(&journal->record, size, 1);

    if (!to)
        return error_memory(error);
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(journal->fd, to + done, size - done, (off_t)(offset + done));

        if (got <= 0)
            return got < 0 ? cannot(journal, -errno, "read", error) : 0;
        done += (size_t)got;
    }
    return 1;
}

static int check_header(const struct journal *journal, const char *header, struct error *error)
{
    uint64_t version = load64(header + 8);

    if (memcmp(header, MAGIC.data, MAGIC.size) != 0)
        return damaged(journal, "it does not start as the journal of a dictfs store does", error);
    if (version > JOURNAL_FORMAT)
        return error_set(error, -EPROTO,
                         "%s/%s has format version %" PRIu64
                         ", but this dictfs reads up to version %d: "
                         "it is from a newer dictfs, or damaged",
                         journal->folder->path, journal->name, version, JOURNAL_FORMAT);
    if (load64(header + 24) != XXH3_64bits(header, 24))
        return damaged(journal, "its header does not match its checksum", error);
    return 0;
}

/* Gives the size up to which records must be whole. */
static int read_header(struct journal *journal, uint64_t *promised, struct error *error)
{
    uint64_t sizes[WATERMARKS];
    int r = read_piece(journal, 0, HEADER_SIZE, error);
    const char *header = journal->record.data;

    if (r <= 0)
        return r < 0 ? r : damaged(journal, "it ends within its header", error);
    r = check_header(journal, header, error);
    if (r < 0)
        return r;
    journal->format = load64(header + 8);
    journal->salt = load64(header + 16);
    for (unsigned i = 0; i < WATERMARKS; i++) {
        struct span watermark = {header + watermark_offset(i), HEAD_SIZE};
        bool sound = load64(watermark.data) == checksum_at(journal, watermark, watermark_offset(i));

        sizes[i] = sound ? load64(watermark.data + 8) : 0;
        journal->watermark_damaged |= !sound;
    }
    journal->next_watermark = sizes[1] < sizes[0];
    *promised = MAX(sizes[0], sizes[1]);
    return *promised ? 0 : damaged(journal, "its watermarks do not match their checksums", error);
}

/* Reads the record that follows journal->size. Returns 1, or 0 if no whole one does. */
static int read_record(struct journal *journal, uint64_t file_size, struct error *error)
{
    int r = read_piece(journal, journal->size, HEAD_SIZE, error);

    if (r <= 0)
        return r;

    uint64_t size = load64(journal->record.data + 8);

    if (size < HEAD_SIZE || size > file_size)
        return 0;
    r = read_piece(journal, journal->size, size, error);
    if (r <= 0)
        return r;
    return load64(journal->record.data) ==
           checksum_at(journal, buffer_span(&journal->record), journal->size);
}

int journal_replay(struct journal *journal, bool writable,
                   int (*apply)(void *context, struct span record, struct error *error),
                   void *context, struct error *error)
{
    const struct folder *folder = journal->folder;
    uint64_t promised = 0;
    struct stat status;

    journal->fd = openat(folder->fd, journal->name, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (journal->fd < 0)
        return cannot(journal, -errno, "open", error);

    int r = read_header(journal, &promised, error);

    if (r < 0)
        return r;
    if (fstat(journal->fd, &status) < 0)
        return cannot(journal, -errno, "examine", error);
    journal->size = HEADER_SIZE;
    while ((r = read_record(journal, (uint64_t)status.st_size, error)) > 0) {
        r = apply(context, span_from(buffer_span(&journal->record), HEAD_SIZE), error);
        if (r < 0)
            return r;
        journal->size += journal->record.size;
    }
    if (r < 0 || journal->size >= promised)
        return r;

    struct error what;

    error_set(&what, 0, "it holds commits up to byte %" PRIu64 ", but %s at byte %" PRIu64,
              promised, (uint64_t)status.st_size < promised ? "is cut short" : "a checksum fails",
              journal->size);
    return damaged(journal, what.message, error);
}

/* Fills in the head of a watermark or record, and writes it. */
static int write_piece(struct journal *journal, char *piece, size_t size, uint64_t stated_size,
                       uint64_t offset, struct error *error)
{
    store64(piece + 8, stated_size);
    store64(piece, checksum_at(journal, (struct span){piece, size}, offset));

    int r = journal->folder->io->write(journal->fd, (struct span){piece, size}, offset);

    return r < 0 ? cannot(journal, r, "write", error) : 0;
}

static int write_watermark(struct journal *journal, struct error *error)
{
    char watermark[HEAD_SIZE];
    int r = write_piece(journal, watermark, sizeof(watermark), journal->size,
                        watermark_offset(journal->next_watermark), error);

    if (r == 0)
        journal->next_watermark = (journal->next_watermark + 1) % WATERMARKS;
    return r;
}

/* The records are durable whether or not this works, and the next commit tries again. */
static void advance_watermark(struct journal *journal)
{
    struct error ignored;

    write_watermark(journal, &ignored);
}

static int sync_journal(struct journal *journal, struct error *error)
{
    return folder_sync_file(journal->folder, journal->fd, journal->name, error);
}

int journal_resume(struct journal *journal, struct error *error)
{
    struct stat status;
    int r = fstat(journal->fd, &status) < 0 ? -errno : 0;

    if (r == 0 && (uint64_t)status.st_size > journal->size)
        r = journal->folder->io->truncate(journal->fd, journal->size);
    if (r < 0)
        return cannot(journal, r, "truncate", error);

    /* A killed daemon may have left its last record, or a rename, in the kernel's cache. */
    r = sync_journal(journal, error);
    if (r == 0)
        r = folder_sync(journal->folder, error);
    if (r == 0)
        advance_watermark(journal);
    return r;
}

struct buffer *journal_record(struct journal *journal)
{
    buffer_array(&journal->record, HEAD_SIZE, 1);
    return &journal->record;
}

static int reserve(struct journal *journal, uint64_t size, struct error *error)
{
    uint64_t rounded = roundup(size, JOURNAL_GROWTH);

    if (size <= journal->reserved)
        return 0;

    int r = journal->folder->io->reserve(journal->fd, rounded);

    if (r < 0)
        return cannot(journal, r, "extend", error);
    journal->reserved = rounded;
    return 0;
}

int journal_add(struct journal *draft, struct error *error)
{
    struct buffer *record = &draft->record;

    if (record->failed)
        return error_memory(error);

    int r = write_piece(draft, record->data, record->size, record->size, draft->size, error);

    if (r == 0)
        draft->size += record->size;
    return r;
}

int journal_commit(struct journal *journal, enum urgency urgency, struct error *error)
{
    uint64_t start = journal->size;
    int r = folder_check_writable(journal->folder, error);

    if (r == 0 && spare_after[urgency] > 0)
        r = reserve(journal, start + journal->record.size + spare_after[urgency], error);
    if (r == 0)
        r = journal_add(journal, error);
    if (r < 0)
        return r;
    r = sync_journal(journal, error);
    if (r == 0)
        advance_watermark(journal);
    else /* The writer hears of a failure, so try to keep the next start from finding the record. */
        journal->folder->io->truncate(journal->fd, start);
    return r;
}

int journal_draft(struct journal *draft, struct error *error)
{
    const struct folder *folder = draft->folder;
    char header[WATERMARKS_AT];

    draft->name = JOURNAL_DRAFT_NAME;
    draft->format = JOURNAL_FORMAT;
    draft->salt = seed_new();
    draft->size = HEADER_SIZE;
    folder->io->remove(folder->fd, draft->name);
    draft->fd = folder->io->create(folder->fd, draft->name);
    if (draft->fd < 0)
        return cannot(draft, draft->fd, "create", error);

    memcpy(header, MAGIC.data, MAGIC.size);
    store64(header + 8, JOURNAL_FORMAT);
    store64(header + 16, draft->salt);
    store64(header + 24, XXH3_64bits(header, 24));

    int r = folder->io->write(draft->fd, (struct span){header, sizeof(header)}, 0);

    return r < 0 ? cannot(draft, r, "write", error) : 0;
}

int journal_install(struct journal *draft, struct journal *journal, struct error *error)
{
    struct folder *folder = draft->folder;
    int r = reserve(draft, draft->size + spare_after[URGENCY_NONE], error);

    for (unsigned i = 0; r == 0 && i < WATERMARKS; i++)
        r = write_watermark(draft, error);
    if (r == 0)
        r = sync_journal(draft, error);
    if (r < 0)
        return r;
    r = folder->io->rename(folder->fd, draft->name, journal->name);
    if (r < 0)
        return cannot(draft, r, "rename", error);

    journal_close(journal);
    *journal = *draft;
    journal->name = JOURNAL_NAME;
    *draft = (struct journal)JOURNAL(folder);
    return folder_sync(folder, error);
}
