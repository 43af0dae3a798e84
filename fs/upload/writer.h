/* A writer is the handle through which an upload is written. */
#pragma once

#include "fs/fuse/handle.h"
#include "fs/upload/upload.h"

/* Starts an upload through a blank node. */
int writer_open(const struct request *request, struct node *node, const struct upload_plan *plan,
                struct handle **result);

/* Another handle for the caller's upload that is open through this node. */
int writer_join(const struct request *request, struct node *node, int flags,
                struct handle **result);
