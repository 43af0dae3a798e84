/* Operations for files that a kind's `render` makes whole. An open one keeps its text. */
#pragma once

#include "fs/fuse/kind.h"

int text_measure(struct request *request, struct node *node, uint64_t *size);
int text_open(struct request *request, struct node *node, struct handle **result);
