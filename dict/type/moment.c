/*
 * A text is read from left to right: a weekday, the date, the time and the zone, of which only the
 * date is needed. The date's first word or number tells its form.
 */
#include "dict/type/moment.h"

#include "dict/base/spelling.h"
#include "dict/type/exact.h"

#define NOT_A_DATE "is not a date such as 2024-05-01 or 1 May 2024; text would take it"
#define NO_SUCH_DAY "is a day that the calendar does not have"
#define BAD_TIME "has no valid time of day, such as 13:45:00, after its date"
#define NANOSECOND_PLACES 9

static const char *const months[] = {
    "january", "february",  "march",   "april",    "may",      "june", "july",
    "august",  "september", "october", "november", "december", NULL,
};
static const char *const weekdays[] = {
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", NULL,
};

struct scan {
    const char *at, *end;
    enum date_order order;
    struct moment moment;
    bool timed; /* the time has been read */
};

/* Steps over one of `bytes` and returns it, or 0. */
static char take(struct scan *scan, const char *bytes)
{
    for (; scan->at < scan->end && *bytes; bytes++)
        if (*scan->at == *bytes)
            return *scan->at++;
    return 0;
}

static void skip(struct scan *scan, const char *bytes)
{
    while (take(scan, bytes))
        continue;
}

static int digits_ahead(const struct scan *scan)
{
    const char *at = scan->at;

    while (at < scan->end && is_digit(*at))
        at++;
    return (int)(at - scan->at);
}

/* Reads up to `most` digits. Returns -1 if there are fewer than `least`. */
static int take_number(struct scan *scan, int least, int most)
{
    int number = 0, count = 0;

    for (; count < most && scan->at < scan->end && is_digit(*scan->at); count++)
        number = number * 10 + (*scan->at++ - '0');
    return count < least ? -1 : number;
}

/* Steps over one of `words`, or three or more of its first letters. Returns its index, or -1. */
static int take_word(struct scan *scan, const char *const *words)
{
    struct span word = {scan->at, 0};

    while (word.data + word.size < scan->end && spelling_lower(word.data[word.size]) >= 'a' &&
           spelling_lower(word.data[word.size]) <= 'z')
        word.size++;
    for (int i = 0; word.size > 0 && words[i]; i++) {
        size_t size = MIN(strlen(words[i]), MAX(word.size, 3));

        if (spelling_alike(word, (struct span){words[i], size})) {
            scan->at += word.size;
            return i;
        }
    }
    return -1;
}

static int take_day_of_month(struct scan *scan)
{
    int day = take_number(scan, 1, 2);

    take_word(scan, (const char *const[]){"st", "nd", "rd", "th", NULL});
    return digits_ahead(scan) ? -1 : day;
}

static const char *take_fraction(struct scan *scan)
{
    if (!take(scan, ".,"))
        return NULL;

    int places = MIN(digits_ahead(scan), NANOSECOND_PLACES);

    scan->moment.nanosecond =
        take_number(scan, 0, places) * (int)powers_of_ten[NANOSECOND_PLACES - places];
    skip(scan, "0");
    if (digits_ahead(scan))
        return "is finer than a nanosecond; text would take it";
    return places ? NULL : BAD_TIME;
}

static const char *take_zone(struct scan *scan)
{
    static const char *const utc[] = {"z", "utc", "gmt", "ut", NULL};

    skip(scan, " ");

    bool zulu = take_word(scan, utc) == 0;
    char sign = take(scan, "+-");

    if (!sign)
        return NULL;

    int hours = take_number(scan, digits_ahead(scan) == 1 ? 1 : 2, 2);
    int minutes = take(scan, ":") || digits_ahead(scan) ? take_number(scan, 2, 2) : 0;

    if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59)
        return "has no valid offset from UTC, such as +02:00";
    scan->moment.zone = (hours * 60 + minutes) * (sign == '-' ? -60 : 60);
    if (zulu && scan->moment.zone != 0)
        return "has two zones, Z and an offset";
    skip(scan, " ");
    if (scan->moment.zone == 0)
        take_word(scan, utc);
    return NULL;
}

static const char *take_time(struct scan *scan, bool compact)
{
    int hour = take_number(scan, compact ? 2 : 1, 2), second = 0;
    int minute = compact || take(scan, ":") ? take_number(scan, 2, 2) : -1;
    const char *fault = NULL;

    if (compact ? digits_ahead(scan) : take(scan, ":")) {
        second = take_number(scan, 2, 2);
        fault = take_fraction(scan);
    }
    skip(scan, " ");

    int half = take_word(scan, (const char *const[]){"am", "pm", NULL});

    if (half >= 0)
        hour = hour >= 1 && hour <= 12 ? hour % 12 + 12 * half : -1;
    scan->timed = true;
    scan->moment.second = (hour * 60 + minute) * 60 + second;
    if (hour < 0 || minute < 0 || minute > 59 || second < 0 || second > 59 ||
        scan->moment.second + (scan->moment.nanosecond > 0) > DAY_SECONDS)
        return BAD_TIME;
    return fault ? fault : take_zone(scan);
}

static const char *set_date(struct scan *scan, struct date date)
{
    if (date.year < 0 || date.month < 0 || date.day < 0)
        return NOT_A_DATE;
    if (date.month < 1 || date.month > 12 || date.day < 1)
        return NO_SUCH_DAY;
    scan->moment.day = calendar_day(date);
    return date.day <= 28 || calendar_date(scan->moment.day).day == date.day ? NULL : NO_SUCH_DAY;
}

/* The year comes last, and must be whole. */
static const char *take_year(struct scan *scan, int month, int day)
{
    int digits = digits_ahead(scan);

    if (digits == 2 && month > 0 && day > 0)
        return "is ambiguous without a year of four digits; write it as YYYY-MM-DD";
    return set_date(scan, (struct date){digits == 4 ? take_number(scan, 4, 4) : -1, month, day});
}

/* ISO 8601's 2024-W18-3: week 1 is the one with January 4, and a week belongs to its Thursday. */
static const char *take_week_date(struct scan *scan, int year)
{
    int week = take_number(scan, 2, 2), fourth = calendar_day((struct date){year, 1, 4});
    int monday = fourth - calendar_weekday(fourth) + (week - 1) * 7;

    take(scan, "-");

    int weekday = take_number(scan, 1, 1);

    scan->moment.day = monday + weekday - 1;
    if (week < 1 || weekday < 1 || weekday > 7 || scan->moment.day < 0)
        return NOT_A_DATE;
    return calendar_date(monday + 3).year == year ? NULL : NO_SUCH_DAY;
}

static const char *take_year_first(struct scan *scan)
{
    struct date date = {.year = take_number(scan, 4, 4)};
    const char separator[] = {take(scan, "-/. "), '\0'};
    int least = separator[0] ? 1 : 2;

    if (take(scan, "W"))
        return take_week_date(scan, date.year);
    if (separator[0] == '-' && digits_ahead(scan) == 3) {
        scan->moment.day = calendar_day((struct date){date.year, 1, take_number(scan, 3, 3)});
        return calendar_date(scan->moment.day).year == date.year ? NULL : NO_SUCH_DAY;
    }
    date.month = take_word(scan, months) + 1;
    if (!date.month)
        date.month = take_number(scan, least, 2);
    date.day = take(scan, separator) == separator[0] ? take_number(scan, least, 2) : -1;
    return set_date(scan, separator[0] && digits_ahead(scan) ? (struct date){.year = -1} : date);
}

/* May 1, 2024; or with the time before the year, as date(1) writes it. */
static const char *take_month_first(struct scan *scan, int month)
{
    skip(scan, "-/. ");

    int day = take_day_of_month(scan);

    skip(scan, "-/, ");
    if (scan->end - scan->at > 2 && scan->at[2] == ':') {
        const char *fault = take_time(scan, false);

        if (fault)
            return fault;
        skip(scan, " ");
    }
    return take_year(scan, month, day);
}

static const char *take_ordered_year(struct scan *scan, int first, int second)
{
    int month = scan->order == DATE_ORDER_DAY ? second : first;

    return month > 12 ? "does not have its month where `date_order` says"
                      : take_year(scan, month, first + second - month);
}

static const char *take_year_last(struct scan *scan)
{
    int first = take_day_of_month(scan);
    const char separator[] = {take(scan, "-/."), '\0'};

    skip(scan, " ");

    int second = take_word(scan, months) + 1;

    if (second) {
        skip(scan, "-/., ");
        return take_year(scan, second, first);
    }
    second = take_number(scan, 1, 2);
    if (first < 0 || second < 0 || !take(scan, separator))
        return NOT_A_DATE;
    skip(scan, " ");

    if (scan->order != DATE_ORDER_UNKNOWN)
        return take_ordered_year(scan, first, second);

    /* Those who write dots put the day first. */
    bool day_first = separator[0] == '.' || first > 12 || first == second;
    const char *fault = day_first ? take_year(scan, second, first) : take_year(scan, first, second);

    if (!fault && !day_first && second <= 12)
        return "is ambiguous, as the day or the month may come first; set `date_order dmy` or "
               "`date_order mdy`, or write it as YYYY-MM-DD";
    return fault;
}

/* Seconds since 1970, or milliseconds if there are 13 digits. */
static const char *take_unix_time(struct scan *scan)
{
    int digits = digits_ahead(scan), low = MIN(digits, 9), milliseconds = digits == 13 ? 3 : 0;

    if (digits == 0 || digits - milliseconds > 11)
        return NOT_A_DATE;

    int64_t seconds = (int64_t)take_number(scan, 0, digits - milliseconds - low) * 1000000000;

    seconds += take_number(scan, 0, low);
    scan->moment.day = CALENDAR_UNIX_DAY + (int)(seconds / DAY_SECONDS);
    scan->moment.second = (int)(seconds % DAY_SECONDS);
    scan->moment.nanosecond = take_number(scan, 0, milliseconds) * 1000000;
    scan->timed = true;
    return milliseconds ? NULL : take_fraction(scan);
}

/* Whether ten digits could as well be YYYYMMDDHH. */
static bool could_be_an_hour(struct scan scan)
{
    return (*scan.at == '2' || scan.at[1] == '9') && !take_year_first(&scan) &&
           take_number(&scan, 2, 2) < 24;
}

static const char *take_date(struct scan *scan)
{
    int digits = digits_ahead(scan), month = take_word(scan, months) + 1;

    if (month)
        return take_month_first(scan, month);
    if (digits == 10 && could_be_an_hour(*scan))
        return "is ambiguous, as it may be Unix time or YYYYMMDDHH; write @ before Unix time";
    if (digits == 9 || digits == 10 || digits == 13 || take(scan, "@"))
        return take_unix_time(scan);
    if (digits == 4 || digits == 8 || digits == 14)
        return take_year_first(scan);
    return take_year_last(scan);
}

static const char *take_rest(struct scan *scan)
{
    if (!scan->timed && scan->at < scan->end) {
        bool joined = digits_ahead(scan) || take(scan, "Tt");

        if (!joined)
            skip(scan, ":, ");

        const char *fault = take_time(scan, joined && digits_ahead(scan) >= 4);

        if (fault)
            return fault;
    }
    if (scan->at < scan->end)
        return "ends in something other than Z, UTC or an offset such as +02:00";
    return NULL;
}

const char *moment_parse(struct span text, enum date_order order, struct moment *moment)
{
    struct scan scan = {.at = text.data, .end = text.data + text.size, .order = order};

    /* Web servers log the time in brackets. */
    if (text.size > 2 && scan.end[-1] == ']' && take(&scan, "["))
        scan.end--;

    int weekday = take_word(&scan, weekdays);

    if (weekday >= 0)
        skip(&scan, "., ");

    const char *fault = take_date(&scan);

    if (fault || (fault = take_rest(&scan)))
        return fault;
    if (weekday >= 0 && weekday != calendar_weekday(scan.moment.day))
        return "names a weekday on which that date does not fall";
    *moment = scan.moment;
    moment->day += moment->second / DAY_SECONDS; /* 24:00 starts the next day */
    moment->second %= DAY_SECONDS;
    return moment->day < CALENDAR_DAYS ? NULL : NO_SUCH_DAY;
}
