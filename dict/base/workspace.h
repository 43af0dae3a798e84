/*
 * One block of working memory of any size. It is borrowed from work_mem if there is room, and is
 * otherwise a mapped spill file, whose pages the kernel can write out and take back.
 */
#pragma once

#include "dict/base/budget.h"

struct workspace {
    void *data; /* starts as zeros */
    size_t size;
    struct grant *grant;
    bool spilled;
};

int workspace_open(struct workspace *workspace, size_t size, struct grant *grant,
                   const char *spill_directory, struct error *error);

/* Accepts a zeroed workspace. */
void workspace_close(struct workspace *workspace);
