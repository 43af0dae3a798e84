/* The bytes by which a snapshot is known. */
#pragma once

#define SNAPSHOT_MAGIC \
    "\x89"             \
    "DICTFS\n"
