/* What a file's name says about its content. */
#pragma once

#include "loader/text/reading.h"

enum extension {
    EXTENSION_OTHER,
    EXTENSION_CSV,
    EXTENSION_TSV,
    EXTENSION_JSON,
    EXTENSION_JSON_LINES,
    EXTENSION_SNAPSHOT,
};

struct file_name {
    enum extension extension;
    enum choice header;
};

struct file_name file_name_parse(const char *name);

/* The length of a file's name less its data extensions, or 0 if it has none. */
size_t file_name_stem(const char *file_name);
