/* Gives runs the attachments that their schema asks for: sorted indexes, ranges and key lengths. */
#pragma once

#include "dict/build/context.h"
#include "dict/version/version.h"

struct indexing {
    const struct build_context *context;
    struct grant *grant;
    bool overdraw; /* see image_new */
    struct cancel cancel;
};

/*
 * Swaps the reference in *run for one to a run with the same rows and just those attachments. It
 * keeps those that it has, so if nothing is amiss it costs little. A failure changes nothing.
 */
int run_index(const struct indexing *indexing, const struct schema *schema, struct run **run,
              struct error *error);

/* The same for a version, and all its runs. No version may be published without it. */
int version_index(const struct indexing *indexing, struct version **version, struct error *error);
