/* A memo is an upload short enough to keep whole until its commit: one row, or settings. */
#pragma once

#include "fs/upload.h"

struct memo {
    struct upload upload;
    struct grant grant;
    struct buffer text;
};

int memo_append(struct memo *memo, struct span bytes, struct error *error);

/* Whether the file was opened and closed, as by touch, with nothing done to what it had. */
bool memo_is_idle(const struct memo *memo);

/*
 * Whether what has come so far is worth checking. echo and awk ignore an error from close, so the
 * only error that they report is one from the write.
 */
bool memo_may_be_whole(const struct memo *memo);

uint64_t memo_bytes(const struct upload *upload);
void memo_clear(struct upload *upload);
