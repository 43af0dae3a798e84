/*
 * How the library gets a dictionary from the daemon.
 *
 * It opens NAME/.libdictfs/version, so the kernel checks its permission, and the daemon pins the
 * current version for as long as that file is open. The file describes the version:
 *
 *     share_header | share_image ... | the text of `schema` | the bytes of some images ...
 *
 * The library reads the small images from there. For the others, and for the daemon's share_page,
 * it needs descriptors, which only a Unix socket can carry:
 *
 *     1. SHARE_LISTEN makes the daemon listen on a socket for this one open file.
 *     2. The library connects, and sends the token.
 *     3. SHARE_SEND makes the daemon accept, and send the descriptors: the page's, then one
 *        for each entry whose offset is 0.
 *
 * Then the library closes both. The daemon keeps nothing for a reader between two such visits.
 *
 * A paged image is neither sent nor copied. The library opens NAME/.libdictfs/SERIAL, maps that,
 * and keeps it open to say SHARE_FETCH before each read.
 *
 * Both sides run on one machine, so numbers are in its byte order. They may be of different
 * releases, so any change here needs a new SHARE_PROTOCOL.
 */
#pragma once

#include <linux/futex.h>
#include <linux/ioctl.h>
#include <stdatomic.h>

#include "dict/base/util.h"

#define SHARE_PROTOCOL 1
#define SHARE_FOLDER ".libdictfs"
#define SHARE_FILE "version"

#define SHARE_SLOTS 4096

/* Memory that the daemon writes and every reader maps, to learn of changes with no system call. */
struct share_page {
    /* A robust futex that a thread of the daemon holds. The kernel clears it when that ends. */
    _Atomic uint32_t holder;
    uint32_t unused[15];

    /* Each grows when one of the dictionaries that have this slot changes. */
    _Atomic uint64_t generations[SHARE_SLOTS];
};

static inline bool share_page_is_live(const struct share_page *page)
{
    return page->holder & FUTEX_TID_MASK;
}

struct share_header {
    uint64_t protocol;
    uint64_t daemon;     /* random, and new at each start */
    uint64_t slot;       /* in the page */
    uint64_t generation; /* which the slot had before the version was pinned */
    uint64_t seed, number, rows;
    uint32_t image_count, schema_size;
    char name[256];
};

/* The kind of an entry that is no attachment. */
#define SHARE_RUN 0

/* The offset of a paged image. */
#define SHARE_PAGED UINT64_MAX

/* The newest run is first, and each comes after its attachments. */
struct share_image {
    uint64_t kind;   /* SHARE_RUN, or an attachment_kind */
    uint64_t serial; /* tells it from every other image of this daemon */
    uint64_t size;
    uint64_t offset;   /* of its bytes in this file, or 0, or SHARE_PAGED */
    uint64_t end_mark; /* what follows it in the descriptor's file while that is whole, or 0 */
};

enum share_place {
    /* Reached from the daemon's network namespace. `name` lacks the zero that it starts with. */
    SHARE_ABSTRACT = 0,

    /* Reached wherever the mount is, as NAME/.libdictfs/`name`. Ask again on EAGAIN. */
    SHARE_IN_MOUNT = 1,
};

struct share_socket {
    uint64_t place; /* the daemon sets the rest */
    uint64_t token;
    char name[32];
};

#define SHARE_MOST_PARTS 32

struct share_part {
    uint64_t offset, size;
};

struct share_fetch {
    uint64_t count;
    struct share_part parts[SHARE_MOST_PARTS];
};

#define SHARE_LISTEN _IOWR(0xDF, 1, struct share_socket)
#define SHARE_SEND _IO(0xDF, 2)
#define SHARE_FETCH _IOW(0xDF, 3, struct share_fetch)

_Static_assert(sizeof(struct share_header) == 320 && sizeof(struct share_image) == 40 &&
                   sizeof(struct share_socket) == 48 && sizeof(struct share_page) == 32832,
               "the protocol's structs have no padding");
