/* What a cell looks like, as evidence of whether it is a column's name or a value. */
#pragma once

#include "loader/text/scan.h"

enum shape {
    SHAPE_NOTHING, /* empty, or a word for that */
    SHAPE_WORD,
    SHAPE_FIGURE, /* has a digit: a number, date, id or address */
    SHAPE_LINK,   /* a mail address, URL or path */
    SHAPE_TRUTH,
    SHAPE_UPPER, /* capitals alone */
    SHAPE_LOWER, /* up to three small letters */
    SHAPES,
};

enum shape shape_of(struct span cell);

/* How many of a cell's ASCII bytes pass a test from <ctype.h>. */
size_t count_bytes(struct span cell, int (*is_wanted)(int byte));

bool is_usual_name(struct span cell);    /* id, name, user_id */
bool is_address_name(struct span cell);  /* host, domain, path */
bool is_never_a_name(struct span cell);  /* 17, a@example.org */
bool is_missing_value(struct span cell); /* N/A, - */
bool is_host_name(struct span cell);     /* a.example, and a file's name too */
bool is_path(struct span cell);          /* usr/bin/ls, C:\Users */

/* The year that a cell is, or 0. */
long year_of(struct span cell);
