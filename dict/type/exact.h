/* Decimal numbers without rounding: read from text, added, divided and written. */
#pragma once

#include "dict/base/digits.h"

#define EXACT_PLACES 18
#define EXACT_ONE UINT64_C(1000000000000000000)

/* 10^0 to 10^19. */
extern const uint64_t powers_of_ten[20];

/* A number as it was written: digits * 10^exponent, with no zero at the end of `digits`. */
struct numeral {
    uint128_t digits;
    int64_t exponent;
    bool negative;
    bool overlong; /* more digits than `digits` holds */
};

/* Takes a sign, digits with or without a point, and an exponent. */
bool numeral_parse(struct span text, struct numeral *numeral);

/* The numeral in units of 10^-places. Fails with -EDOM if it is finer, or -ERANGE. */
int numeral_units(const struct numeral *numeral, unsigned places, int128_t *units);

/* whole + fraction / EXACT_ONE. The fraction is never negative: -0.25 is -1 + 0.75. */
struct exact {
    int128_t whole;
    uint64_t fraction;
};

struct exact exact_of_units(int128_t units, unsigned places);

/* False on overflow. */
bool exact_add(struct exact *sum, struct exact more);
int exact_compare(struct exact a, struct exact b);

/* Rounds the last place, a half away from zero. */
struct exact exact_divide(struct exact value, uint64_t divisor);

/* Returns the end of what it wrote; see digits_write. */
char *exact_format(struct exact value, unsigned least_places, char *out);
