/* The tables that `generate` can make. A row's text is a function of the row's number alone. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Each function writes at `out`, up to 3 bytes past what it means to, and returns the end. */
struct shape {
    const char *name;
    char *(*put_key)(char *out, uint64_t row);   /* no two rows have the same */
    char *(*put_value)(char *out, uint64_t row); /* all the values, with tabs between */
    size_t values;
};

/* Returns NULL if there is none of that name. */
const struct shape *shape_find(const char *name);
