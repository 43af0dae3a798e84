/*
 * Sends files to one staged name and renames it, so that nothing short of the rename commits. A
 * file that is alone goes as it is, and several go as a bundle.
 */
#pragma once

#include "fs/client/client.h"
#include "fs/client/load/progress.h"
#include "fs/client/load/source.h"

/* Set the first four and the progress, and zero the rest. Each function complains if it fails. */
struct transfer {
    int dictionary;
    const char *dictionary_path;
    const char *folder; /* load, replace or update */
    bool bundled;       /* may change until the first file is sent */
    struct progress progress;

    const struct scratch *scratch; /* NULL until then, and after the commit */
    int fd;
    char *frame;
};

/* `label` names the source in a complaint about it. */
enum status transfer_send(struct transfer *transfer, struct source *source, const char *label);

/* Also prints the warnings that the load has left in the log. */
enum status transfer_commit(struct transfer *transfer);

/* Drops what was not committed. */
void transfer_free(struct transfer *transfer);
