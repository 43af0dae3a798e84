/* The table of shared nodes is hashed by inode. That is seeded, since users choose the names. */
#include "fs/fuse/node.h"

#include <errno.h>
#include <sys/random.h>
#include <xxhash.h>

#include "fs/fuse/mounted.h"

static size_t node_bytes(const struct node *node)
{
    enum {
        MALLOC_OVERHEAD = 16
    };
    return MALLOC_OVERHEAD + sizeof(*node) + strlen(node->name) + 1 + node_content(node).size;
}

static void node_free(const struct nodes *nodes, struct node *node)
{
    if (node->mounted && node->parent == nodes->root)
        mounted_unref(node->mounted);
    free(node);
}

int nodes_init(struct nodes *nodes, const struct kind *root, size_t cap)
{
    size_t bucket_count = (size_t)1 << bit_width(MIN(cap, 1024 * MIB) / 256);

    *nodes = (struct nodes){
        .root = calloc(1, sizeof(struct node) + 1),
        .cap = cap,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .buckets = calloc(bucket_count, sizeof(*nodes->buckets)),
        .mask = bucket_count - 1,
    };
    link_init(&nodes->by_age);
    if (!nodes->root || !nodes->buckets)
        return -ENOMEM;
    if (getrandom(&nodes->seed, sizeof(nodes->seed), GRND_NONBLOCK) < 0)
        nodes->seed = scramble(clock_now());
    nodes->root->kind = root;
    nodes->root->inode = NODE_ROOT_ID;
    return 0;
}

void nodes_free(struct nodes *nodes)
{
    for (struct link *at = nodes->by_age.next, *next; at != &nodes->by_age; at = next) {
        next = at->next;
        node_free(nodes, CONTAINER_OF(at, struct node, link));
    }
    free(nodes->buckets);
    free(nodes->root);
}

uint64_t nodes_inode(const struct nodes *nodes, const struct node *parent, const char *name)
{
    /* Positive, for the programs that keep an inode in a signed number. */
    return XXH3_64bits_withSeed(name, strlen(name), nodes->seed ^ parent->inode) >> 1;
}

static struct node *add_node(struct nodes *nodes, const struct node_spec *spec, uint64_t inode)
{
    size_t name_size = strlen(spec->name) + 1, content_size = spec->content ? spec->size : 0;
    struct node *node = malloc(sizeof(*node) + name_size + content_size);

    if (!node)
        return NULL;
    *node = (struct node){
        .kind = spec->kind,
        .parent = spec->parent,
        .mounted = spec->mounted ? mounted_ref(spec->mounted) : spec->parent->mounted,
        .inode = inode,
        .size = spec->size,
        .user = spec->user,
        .serial = spec->serial,
        .frozen = spec->content,
        .references = 1,
    };
    memcpy(node->name, spec->name, name_size);
    if (content_size)
        memcpy(node->name + name_size, spec->content, content_size);
    node->parent->children++;
    link_append(&nodes->by_age, &node->link);
    nodes->bytes += node_bytes(node);
    return node;
}

struct node *nodes_make(struct nodes *nodes, const struct node_spec *spec)
{
    uint64_t inode = spec->inode ?: nodes_inode(nodes, spec->parent, spec->name);
    HOLD(&nodes->lock);

    return add_node(nodes, spec, inode);
}

struct node *nodes_make_blank(struct nodes *nodes, struct node_spec spec)
{
    /* It is shown as a count of nanoseconds. */
    spec.serial = (uint32_t)(nodes->serial++ % (SECOND - 1) + 1);

    struct node *node = nodes_make(nodes, &spec);

    if (node)
        node->blank = true;
    return node;
}

/* Where the shared node of a name is chained, or the end of its chain. */
static struct node **place_of(struct nodes *nodes, const struct node *parent, const char *name,
                              uint64_t inode)
{
    struct node **place = &nodes->buckets[inode & nodes->mask];

    while (*place && ((*place)->inode != inode || (*place)->parent != parent ||
                      strcmp((*place)->name, name) != 0))
        place = &(*place)->chain;
    return place;
}

/* Does nothing at the end of a chain. */
static void unchain(struct node **place)
{
    if (!*place)
        return;
    (*place)->shared = false;
    *place = (*place)->chain;
}

struct node *nodes_share(struct nodes *nodes, const struct node_spec *spec)
{
    uint64_t inode = nodes_inode(nodes, spec->parent, spec->name);
    HOLD(&nodes->lock);
    struct node **place = place_of(nodes, spec->parent, spec->name, inode), *node = *place;

    if (node && node->kind == spec->kind &&
        span_equal(node_content(node), (struct span){spec->content ?: "", spec->size})) {
        node->references++;
        link_remove(&node->link);
        link_append(&nodes->by_age, &node->link);
        return node;
    }
    unchain(place);
    node = add_node(nodes, spec, inode);
    if (node) {
        node->shared = true;
        node->chain = *place;
        *place = node;
    }
    return node;
}

struct node *nodes_find(struct nodes *nodes, const struct node *parent, const char *name)
{
    HOLD(&nodes->lock);
    struct node *node = *place_of(nodes, parent, name, nodes_inode(nodes, parent, name));

    if (node)
        node->references++;
    return node;
}

void nodes_unshare(struct nodes *nodes, const struct node *parent, const char *name)
{
    HOLD(&nodes->lock);

    unchain(place_of(nodes, parent, name, nodes_inode(nodes, parent, name)));
}

struct node *nodes_ref(struct nodes *nodes, struct node *node)
{
    HOLD(&nodes->lock);

    node->references++;
    return node;
}

/* Takes out a node if nothing holds it, and so on upwards. Returns the first that stays. */
static struct node *take_out(struct nodes *nodes, struct node *node, uint64_t count)
{
    HOLD(&nodes->lock);

    node->references -= count;
    for (; node != nodes->root && !node->references && !node->children; node = node->parent) {
        if (node->shared)
            unchain(place_of(nodes, node->parent, node->name, node->inode));
        if (node->cached.next)
            link_remove(&node->cached);
        link_remove(&node->link);
        nodes->bytes -= node_bytes(node);
        node->parent->children--;
    }
    return node;
}

void nodes_unref(struct nodes *nodes, struct node *node, uint64_t count)
{
    /* Freeing a node may free a whole dictionary, so it is done outside the lock. */
    for (const struct node *kept = take_out(nodes, node, count); node != kept;) {
        struct node *parent = node->parent;

        node_free(nodes, node);
        node = parent;
    }
}

size_t nodes_oldest(struct nodes *nodes, struct node **oldest, size_t most, size_t *excess)
{
    HOLD(&nodes->lock);
    size_t count = 0;

    if (link_is_alone(&nodes->by_age))
        *excess = 0;
    for (size_t i = 0; i < most && *excess; i++) {
        struct node *node = CONTAINER_OF(link_rotate(&nodes->by_age), struct node, link);
        size_t bytes = node_bytes(node);

        *excess -= MIN(*excess, bytes);
        if (!node->children) {
            node->references++;
            oldest[count++] = node;
        }
    }
    return count;
}
