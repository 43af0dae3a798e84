/* A replica is the naive model of one dictionary: an array with a row for every possible key. */
#pragma once

#include "tests/mount/drivers/shape.h"

struct replica {
    const char *name;
    const struct shape *shape; /* NULL while there is no such dictionary */
    struct row *rows;
};

void replica_clear(struct replica *replica);
void replica_copy(struct replica *to, const struct replica *from);
void replica_add(struct replica *replica, size_t key, uint64_t input);
uint64_t replica_count(const struct replica *replica);

/* The path of a key's file, in PATH_MAX bytes of `room`. */
const char *replica_path(const struct replica *replica, size_t key, char *room);

/* Turns cells, each after its tab, into the content of a key's file. */
struct span replica_content(struct buffer *cells);

/* Each of these ends the driver if the mount differs from the replica. */
void replica_check_key(const struct replica *replica, size_t key);
void replica_check_query(const struct replica *replica, struct random *random);
void replica_check_export(const struct replica *replica, struct span export);

/* Checks `rows` and some keys, or that there is no such dictionary. */
void replica_check_briefly(const struct replica *replica, struct random *random);
void replica_check_fully(const struct replica *replica, struct random *random);
