/* An upload that is short enough to keep in a buffer until its commit: one row, or settings. */
#pragma once

#include "fs/upload/upload.h"

struct buffered_upload {
    struct upload upload;
    struct grant grant;
    struct buffer text;
};

int buffered_write_at(struct buffered_upload *buffered, uint64_t offset, struct span bytes,
                      struct error *error);
int buffered_append(struct buffered_upload *buffered, struct span bytes, struct error *error);

/* Whether the file was opened and closed, as by touch, with nothing done to what it had. */
bool buffered_is_idle(const struct buffered_upload *buffered);

/*
 * Whether what has come so far is worth checking. echo and awk ignore an error from close, so the
 * only error that they report is one from the write.
 */
bool buffered_may_be_whole(const struct buffered_upload *buffered);

uint64_t buffered_bytes(const struct upload *upload);
void buffered_clear(struct upload *upload);
