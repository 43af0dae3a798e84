/* Answers a file or a pipe of rows from a dictionary or a snapshot, on the standard output. */
#pragma once

#include "fs/client/command.h"
#include "loader/query/join.h"

/*
 * `input` may be `-`. The options need no file name and no functions. Whenever the input pauses,
 * the rows so far are answered, and later ones see what has been committed since. `misses` may be
 * NULL.
 */
enum status stream_answer(const char *dictionary, const char *input, struct join_options options,
                          uint64_t *misses);
