/* The Gregorian calendar from year 0 to 9999, with days counted from 0000-01-01. */
#pragma once

#include "dict/base/util.h"

#define CALENDAR_DAYS 3652425 /* in its ten thousand years */
#define CALENDAR_UNIX_DAY 719528
#define DAY_SECONDS 86400

struct date {
    int year, month, day;
};

/* A day past the end of its month runs on into the next. */
static inline int calendar_day(struct date date)
{
    /* With March first, the leap day ends a year. An extra cycle keeps the year positive. */
    int year = date.year + 400 - (date.month <= 2), month = (date.month + 9) % 12;
    int march_first = year * 365 + year / 4 - year / 100 + year / 400 - CALENDAR_DAYS / 25 + 60;

    return march_first + (153 * month + 2) / 5 + date.day - 1;
}

static inline struct date calendar_date(int day)
{
    /* The mean year gives a guess that is at most one too high. */
    struct date date = {(int)((int64_t)(day + 2) * 10000 / CALENDAR_DAYS), 1, 1};

    date.year -= calendar_day(date) > day;
    date.month = (day - calendar_day(date)) / 32 + 1;
    date.month +=
        date.month < 12 && calendar_day((struct date){date.year, date.month + 1, 1}) <= day;
    date.day += day - calendar_day(date);
    return date;
}

/* 0 for Monday. */
static inline int calendar_weekday(int day)
{
    return (day + 5) % 7;
}
