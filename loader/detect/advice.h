/* Knows by their lines the files that no delimiter splits rightly, and what would read them. */
#pragma once

#include "loader/detect/source.h"

/* Refuses whole lines that would give wrong rows: boxed tables, hosts files and filter lists. */
int advice_refuse(const struct source *source, struct span text, struct error *error);

/* Whether a line could be from a hosts file that advice_refuse would refuse. */
bool advice_could_be_hosts(const struct source *source, struct span line);

/* A sentence on the setting that would split each of these lines in two, or NULL. */
const char *advice_on_splitting(struct span text);
