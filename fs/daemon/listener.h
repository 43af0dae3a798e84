/* Keeps the kernel's caches and the mount's tables in step with the catalog, whoever changes it. */
#pragma once

#include "fs/fuse/mount.h"

struct catalog_listener listener_for(struct mount *mount);
