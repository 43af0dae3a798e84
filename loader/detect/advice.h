/* Knows by their lines the files that no delimiter splits rightly, and what would read them. */
#pragma once

#include "loader/detect/source.h"

/* Refuses HTML, which is what a failed download usually leaves in place of a file. */
int advice_refuse_web_page(struct span text, struct error *error);

/* Refuses whole lines that would give wrong rows: boxed tables, hosts files and filter lists. */
int advice_refuse(const struct source *source, struct span text, struct error *error);

/* Whether a line could be from a hosts file that advice_refuse would refuse. */
bool advice_could_be_hosts(const struct source *source, struct span line);

/* Whether a line is one that sha256sum or its kin could have written. */
bool advice_is_checksum(struct span line);

/* A sentence on the setting that would split each of these lines in two, or NULL. */
const char *advice_on_splitting(const struct source *source, struct span text);
