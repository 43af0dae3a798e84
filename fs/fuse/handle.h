/* A handle is an open file or folder. Each sort of handle is a struct that starts with this one. */
#pragma once

#include "dict/base/buffer.h"
#include "dict/base/link.h"
#include "fs/base/quota.h"
#include "fs/fuse/request.h"

struct handle;

/* What a read gives: bytes that the handle lends until its next call, or else those of `copy`. */
struct reply {
    struct span bytes;
    struct buffer copy;
};

/*
 * The calls on one handle come one at a time, but for `flush`. All but `size` and `quota` may be
 * left out.
 */
struct handle_type {
    size_t size;
    enum quota quota;
    bool is_immutable; /* so the kernel may cache its bytes, and map them */
    int (*read)(struct handle *handle, uint64_t offset, size_t size, struct reply *reply,
                struct error *error);
    int (*write)(struct handle *handle, const struct request *request, uint64_t offset,
                 struct span bytes);
    int (*truncate)(struct handle *handle, uint64_t size);
    int (*sync)(struct handle *handle);

    /* An ioctl. `argument` has the size that `command` states, and is what goes in and out. */
    int (*control)(struct handle *handle, const struct request *request, unsigned command,
                   void *argument);

    /* Comes with every close of every copy of the descriptor. */
    int (*flush)(struct handle *handle, const struct request *request);

    /* Comes some time after the last flush, unless the daemon stops first. */
    void (*release)(struct handle *handle);

    /* Must accept a handle that is still zeroed. */
    void (*clear)(struct handle *handle);
};

struct handle {
    const struct handle_type *type;
    struct mount *mount;
    struct node *node; /* the kernel keeps it while the handle is open */
    struct claim claim;
    pthread_mutex_t lock;
    struct link link;
};

struct handles {
    pthread_mutex_t lock;
    struct link open;
    _Atomic size_t writers;
    _Atomic uint64_t closed;
};

void handles_init(struct handles *handles);
void handles_close_all(struct handles *handles);

/* Calls `visit`, under a lock, for one handle that is open on the node, if there is any. */
void handles_visit(struct handles *handles, const struct node *node,
                   void (*visit)(struct handle *handle, void *context), void *context);

/* Logs a refusal. */
int handle_new(const struct request *request, struct node *node, const struct handle_type *type,
               struct handle **result);
void handle_free(struct handle *handle);
DEFINE_CLEANUP(struct handle *, handle_free)

/* The part of `whole` that a read asks for. */
static inline struct span read_range(struct span whole, uint64_t offset, size_t size)
{
    struct span rest = span_from(whole, MIN(offset, whole.size));

    return (struct span){rest.data, MIN(rest.size, size)};
}
