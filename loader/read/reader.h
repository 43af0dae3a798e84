/* The last sink of a text: it finds the format, and has the rows parsed into the load's batch. */
#pragma once

#include "loader/read/sink.h"

/* Also sets intake->reader, until the sink is freed. */
int reader_new(struct intake *intake, struct sink **place, struct error *error);

/* Returns once every whole row so far is in the batch, unless the format is still undecided. */
int reader_flush(struct reader *reader, struct error *error);

/* The line on which the next byte will be. */
uint64_t reader_line(const struct reader *reader);
