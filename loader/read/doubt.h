/* Warnings about text that is valid, but perhaps does not mean what it was read as. */
#pragma once

#include "loader/read/format.h"

/* Looks through a chunk's text for those that no row reveals. `told` has a bit for each doubt. */
void doubts_find(const struct file_table *table, struct chunk *chunk, unsigned told);

/* Logs those of a chunk that are not in `told`, and returns it with them. */
unsigned doubts_tell(const struct source *source, struct chunk *chunk, unsigned told);
