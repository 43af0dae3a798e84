/* The handlers of the kernel's requests. Each asks a kind or a handle, and replies exactly once. */
#pragma once

#include <fuse_lowlevel.h>

extern const struct fuse_lowlevel_ops request_handlers;
