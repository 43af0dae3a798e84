/*
 * A program writes every line of JSON alike: the same fields, in the same order and spacing. So
 * what lies between the values of one line is a pattern, and a later line that matches it needs
 * only its values read.
 */
#pragma once

#include "loader/text/json.h"

#define JSON_PATTERN_MOST 128 /* fields */

/* The text before a value, or after the last. Its first 16 bytes are also kept as masked words. */
struct json_gap {
    struct span text;
    uint64_t words[2], masks[2];
};

struct json_pattern {
    size_t count; /* of values; 0 if there is no pattern */
    struct json_gap gaps[JSON_PATTERN_MOST + 1];
};

/* Learns from a valid object on one line, with its line's end, and borrows from that. */
void json_pattern_learn(struct json_pattern *pattern, struct span line, struct arena *scratch);

/*
 * Gives the values of the line at `at`, as json_take_value would. Returns where the next line
 * starts, or NULL if this one does not match or is not valid. Reads up to SLACK bytes past `end`.
 */
const char *json_pattern_take(const struct json_pattern *pattern, const char *at, const char *end,
                              struct span *texts, bool *bare, struct arena *scratch);
