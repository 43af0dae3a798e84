/* Reads the spellings of a date and time that can mean only one thing. */
#pragma once

#include "dict/type/calendar.h"

/* As it was written: the day and time are those of its own zone. */
struct moment {
    int day;    /* of the calendar */
    int second; /* of the day */
    int nanosecond;
    int zone; /* seconds ahead of UTC */
};

/* What comes first in 03/04/2024. */
enum date_order {
    DATE_ORDER_UNKNOWN,
    DATE_ORDER_DAY,
    DATE_ORDER_MONTH,
};

/* Returns NULL or a fault, as a type does. */
const char *moment_parse(struct span text, enum date_order order, struct moment *moment);
