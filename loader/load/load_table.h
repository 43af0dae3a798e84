/* What a load makes of the reader's rows: records for its batch. */
#pragma once

#include "loader/load/loading.h"

extern const struct row_handler load_handler;

/* Its stages for rows of cells, for JSON objects, and for a snapshot in place of text. */
int load_cells_open(struct loading *loading, struct file_table *table,
                    const struct heading *heading, struct error *error);
int load_cells_parse(struct loading *loading, const struct file_table *table, struct chunk *chunk);

int load_objects_open(struct loading *loading, const struct file_table *table,
                      const struct heading *heading, struct error *error);
int load_objects_parse(struct loading *loading, const struct file_table *table,
                       struct chunk *chunk);
int load_objects_end(struct loading *loading, struct error *error);

int load_snapshot_open(struct reader *reader, struct sink **place, struct error *error);
