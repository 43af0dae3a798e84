/*
 * A node is a file or folder that the kernel knows; its address is its id. It pins no version.
 *
 * A *shared* node is found again by the next lookup of its name. Folders are shared, and so are
 * *frozen* files: small rows that carry their content, so that a changed row is another node and
 * the page cache can never be stale. Any other file gets a *fresh* node at every lookup, which
 * keeps its size and pages apart from those of every other reader and writer.
 */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "dict/base/link.h"

struct node {
    const struct kind *kind;
    struct node *parent;
    struct mounted_dictionary
        *mounted;   /* NULL outside any dictionary; the dictionary's own node holds it */
    uint64_t inode; /* of the path, so that stat and a later fstat agree */
    _Atomic uint64_t size;
    uid_t user;      /* whose lookup made it */
    uint32_t serial; /* of the upload that it shows, or 0 */
    bool frozen;
    _Atomic bool blank;   /* made for one writer, who has not opened it yet */
    _Atomic bool stored;  /* the page cache has had the content */
    _Atomic bool counted; /* a LOOKUP has counted the read that the next OPEN starts */

    /* Under the table's lock. */
    bool shared;
    uint32_t children;
    uint64_t references; /* the kernel's lookups, and ours */
    struct node *chain;
    struct link link;
    struct link cached; /* in its dictionary's name cache, or zeroed */

    char name[]; /* and after its terminator, a frozen node's content */
};

struct nodes {
    struct node *root;
    uint64_t seed;
    size_t cap; /* the bytes past which the kernel is asked to forget */
    _Atomic size_t bytes;
    _Atomic uint64_t serial;

    pthread_mutex_t lock;
    struct node **buckets;
    size_t mask;
    struct link by_age;
};

/* What a node is made from. */
struct node_spec {
    const struct kind *kind;
    struct node *parent;
    const char *name;
    struct mounted_dictionary
        *mounted;   /* only for a dictionary's own folder, which takes a reference */
    uint64_t inode; /* 0 for that of the path */
    uint32_t serial;
    uint64_t size;
    const char *content; /* `size` bytes, for a frozen node */
    uid_t user;
};

int nodes_init(struct nodes *nodes, const struct kind *root, size_t cap);
void nodes_free(struct nodes *nodes);

/* Each of these returns a reference, or NULL. */
struct node *nodes_make(struct nodes *nodes, const struct node_spec *spec);
struct node *nodes_share(struct nodes *nodes, const struct node_spec *spec);
struct node *nodes_find(struct nodes *nodes, const struct node *parent, const char *name);

/* A fresh node with a serial of its own, by which its writer's descriptors can be told. */
struct node *nodes_make_blank(struct nodes *nodes, struct node_spec spec);

/* The kernel takes a removed folder for dead, so the name must come back as another node. */
void nodes_unshare(struct nodes *nodes, const struct node *parent, const char *name);

struct node *nodes_ref(struct nodes *nodes, struct node *node);
void nodes_unref(struct nodes *nodes, struct node *node, uint64_t count);

/* References to the oldest nodes without children, until their bytes use up `excess`. */
size_t nodes_oldest(struct nodes *nodes, struct node **oldest, size_t most, size_t *excess);

uint64_t nodes_inode(const struct nodes *nodes, const struct node *parent, const char *name);

#define NODE_ROOT_ID 1

static inline uint64_t node_id(const struct node *node)
{
    return node->parent ? (uintptr_t)node : NODE_ROOT_ID;
}

/* The pointer that we gave the kernel as the id of a node or an open file. */
static inline void *pointer_of(uint64_t id)
{
    union {
        uintptr_t number;
        void *pointer;
    } same = {(uintptr_t)id};

    return same.pointer;
}

static inline struct span node_content(const struct node *node)
{
    return (struct span){node->name + strlen(node->name) + 1, node->frozen ? node->size : 0};
}
