/* Whether the top of a table looks like names, judged only by the cells below. */
#pragma once

#include "loader/detect/sample.h"

/* Above 0 if the first row looks like a header, below 0 if like the rest, and 0 for neither. */
int vote_on_header(const struct sample *sample, bool csv);

/* Whether the second row looks like more of the header: units, or names within a group. */
bool vote_on_second_header(const struct sample *sample);

/* Whether a first row that was voted data has a year or a date above other figures. */
bool vote_is_close(const struct sample *sample);
