/*
 * The journal is the one file of a store that changes: a header, then checksummed records, each of
 * which is a whole change. It belongs to one thread at a time. docs/store.md has the bytes.
 */
#pragma once

#include "dict/base/buffer.h"
#include "dict/store/folder.h"

#define JOURNAL_NAME "journal"
#define JOURNAL_DRAFT_NAME "journal.new"

/* The format version of a new journal. Older ones are read, and appended to by their own rules. */
#define JOURNAL_FORMAT 2

/* A journal takes its disk space this much at a time. */
#define JOURNAL_GROWTH (64 * KIB)

struct journal {
    struct folder *folder;
    const char *name;
    int fd;
    uint64_t format;
    uint64_t salt;
    uint64_t size;           /* up to the end of the last whole record */
    uint64_t reserved;       /* how much of the disk is known to be set aside */
    unsigned next_watermark; /* the older of the two, to be overwritten next */
    bool watermark_damaged;  /* a watermark failed its checksum when the journal was read */
    struct buffer record;
};

// clang-format off
#define JOURNAL(in) {.folder = (in), .name = JOURNAL_NAME, .fd = -1}
// clang-format on

/* Who may use the disk space that is set aside, so that a full disk can still be cleared. */
enum urgency {
    URGENCY_NONE,
    URGENCY_DELETE,
    URGENCY_DROP,
};

/* Also removes a draft that was not installed. */
void journal_close(struct journal *journal);

/*
 * Opens the journal and passes each record to `apply`. Fails with -ENOENT if there is none,
 * -EPROTO if it is of a newer format version, and -EIO unless every acknowledged record is there.
 */
int journal_replay(struct journal *journal, bool writable,
                   int (*apply)(void *context, struct span record, struct error *error),
                   void *context, struct error *error);

/* Readies a replayed journal for more: drops its torn end, and makes what was replayed durable. */
int journal_resume(struct journal *journal, struct error *error);

/* Starts the next record. Append to the buffer, then call journal_commit or journal_add. */
struct buffer *journal_record(struct journal *journal);

/* Makes the record durable. After a failure it is absent, unless the folder has gone read-only. */
int journal_commit(struct journal *journal, enum urgency urgency, struct error *error);

/* Writing a journal afresh: start a draft, add records, and install it in place of the old one. */
int journal_draft(struct journal *draft, struct error *error);
int journal_add(struct journal *draft, struct error *error);
int journal_install(struct journal *draft, struct journal *journal, struct error *error);
