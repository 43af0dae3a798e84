/*
 * The error convention: a function returns a negative errno, and if it takes a struct error it
 * also leaves there a sentence for the user. The sentence is written once, where the cause is
 * known; callers may put a place in front of it.
 */
#pragma once

#include "dict/base/util.h"

struct error {
    char message[1024];
};

/* Each of these returns `code`, a negative errno. */
int error_set(struct error *error, int code, const char *format, ...) PRINTF(3, 4);
int error_prefix(struct error *error, int code, const char *format, ...) PRINTF(3, 4);
int error_append(struct error *error, int code, const char *format, ...) PRINTF(3, 4);

/* Returns -ENOMEM, with a message that names work_mem. */
int error_memory(struct error *error);

/* The static analyzer sees one file at a time, and would follow these failures as successes. */
#ifdef __clang_analyzer__
static inline int error_negative(int code)
{
    return code < 0 ? code : -1;
}

#define error_set(...) error_negative(error_set(__VA_ARGS__))
#define error_memory(error) error_negative(error_memory(error))
#endif

/* The start of a user's text, in quotes and free of control characters, fit for a message. */
struct excerpt {
    char text[256];
};

struct excerpt excerpt(struct span text);
