/*
 * Keeps a load of many files from flooding the log. Such a load logs its result, and the first few
 * warnings that differ. How a file was read is told only if it is the only one, or has failed.
 */
#pragma once

#include "loader/read/reader.h"

#define LOAD_LOG_MOST_WARNINGS 10

/* Fill in the first three, and zero the rest. */
struct load_log {
    const struct reader *reader;
    void (*note)(void *context, const char *message);
    void *context;

    struct buffer held; /* the notes on one file, each with its NUL */
    unsigned held_file;
    uint64_t told[LOAD_LOG_MOST_WARNINGS]; /* hashes of warnings, less their files' names */
    size_t told_count;
    uint64_t untold;
    bool ended;
};

/* The `note` of the reader's source, with the log as its context. */
void load_log_note(void *context, const char *message);

/* Logs what was held back, where it matters. Later notes pass straight through. */
void load_log_end(struct load_log *log, bool failed);
void load_log_free(struct load_log *log);
