/*
 * The last sink of a text: it finds the format, and cuts the rows into chunks for the parse pool.
 */
#pragma once

#include "loader/read/sink.h"

/* Also sets reader->text, until the sink is freed. */
int text_sink_new(struct reader *reader, struct sink **place, struct error *error);

/* reader_flush, or if `paused`, reader_pause. */
int text_sink_flush(struct text_sink *text, bool paused, struct error *error);

/* Flushes, and frees the buffers that are then empty or nearly so. */
int text_sink_trim(struct text_sink *text, struct error *error);

bool text_sink_knows_format(const struct text_sink *text);

/* The line on which the next byte will be. */
uint64_t text_sink_line(const struct text_sink *text);
