/*
 * A library that keeps a table in a file, as a peer. peer.c has the program around these:
 *
 *   TOOL load FILE <TSV     prints `bytes N`
 *   TOOL query FILE <KEYS   prints what query/ would, for one value or a set
 *   TOOL time FILE <KEYS    looks each key up, twice over; prints the nanoseconds that one took in
 *                           the `first` pass and the `second`, and a `sum` of the values
 *
 * With `integers` as a last argument, the library gets each key as eight bytes rather than digits.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct text {
    const char *data;
    size_t size;
};

void peer_create(const char *path);

/* The texts last only for the call. Every value of a set is empty. */
void peer_put(struct text key, struct text value);

/* Returns how many bytes the table takes. */
size_t peer_finish(void);

void peer_open(const char *path);

/* The value lasts until the next call. */
bool peer_get(struct text key, struct text *value);

#ifdef __cplusplus
}
#endif
