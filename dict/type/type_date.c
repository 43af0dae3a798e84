/*
 * date and datetime. A date is its day of the calendar. A datetime is in UTC: the calendar's
 * second << 24 | the tenths of microseconds, so that whole seconds share their low zeros. No number
 * has room for nanoseconds and ten thousand years, so a finer time is bytes: second, nanosecond.
 */
#include "dict/type/moment.h"
#include "dict/type/type.h"

#define TICK_BITS 24
#define TICK_NANOSECONDS 100
#define CALENDAR_SECONDS ((int64_t)CALENDAR_DAYS * DAY_SECONDS)
#define FINE_SIZE 12
#define UNIX_EPOCH (UINT64_C(719528) * DAY_SECONDS) /* 1970-01-01 */

struct instant {
    uint64_t second, nanosecond;
};

static const char *date_parse(const struct column *column, struct span text,
                              UNUSED struct arena *scratch, struct cell *cell)
{
    struct moment moment;
    const char *fault = moment_parse(text, column->date_order, &moment);

    if (fault)
        return fault;
    if (moment.second || moment.nanosecond)
        return "has a time of day; datetime would take it";
    *cell = cell_number((uint64_t)moment.day);
    return NULL;
}

/* A time finds the ranges that hold its day. */
static bool date_parse_point(const struct column *column, struct span text, uint128_t *point)
{
    struct moment moment;

    if (moment_parse(text, column->date_order, &moment))
        return false;
    *point = (unsigned)moment.day;
    return true;
}

static bool date_holds(UNUSED const struct column *column, struct cell cell)
{
    return cell.kind == CELL_NUMBER && cell.number < CALENDAR_DAYS;
}

static char *put_field(uint64_t number, char after, char *out)
{
    out = digits_write_padded(number, 2, out);
    *out = after;
    return out + 1;
}

static char *date_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    struct date date = calendar_date((int)cell.number);

    out = digits_write_padded((uint64_t)date.year / 100, 2, out);
    out = put_field((uint64_t)date.year % 100, '-', out);
    out = put_field((uint64_t)date.month, '-', out);
    return digits_write_padded((uint64_t)date.day, 2, out);
}

static struct instant instant_of(struct cell cell)
{
    if (cell_has_bytes(cell))
        return (struct instant){load64(cell.data), load32(cell.data + 8)};
    return (struct instant){cell.number >> TICK_BITS,
                            cell.number % (1U << TICK_BITS) * TICK_NANOSECONDS};
}

static const char *datetime_parse(const struct column *column, struct span text,
                                  struct arena *scratch, struct cell *cell)
{
    struct moment moment;
    const char *fault = moment_parse(text, column->date_order, &moment);
    char bytes[FINE_SIZE];

    if (fault)
        return fault;

    int64_t second = (int64_t)moment.day * DAY_SECONDS + moment.second - moment.zone;
    uint32_t nanosecond = (uint32_t)moment.nanosecond;

    if (second < 0 || second >= CALENDAR_SECONDS)
        return "is outside the years 0000 to 9999 in UTC";
    if (nanosecond % TICK_NANOSECONDS == 0) {
        *cell = cell_number((uint64_t)second << TICK_BITS | nanosecond / TICK_NANOSECONDS);
        return NULL;
    }
    store64(bytes, (uint64_t)second);
    store32(bytes + 8, nanosecond);
    return type_keep((struct span){bytes, sizeof(bytes)}, scratch, cell);
}

static bool datetime_holds(UNUSED const struct column *column, struct cell cell)
{
    if (cell.kind != CELL_NUMBER && (cell.kind != CELL_BYTES || cell.size != FINE_SIZE))
        return false;

    struct instant instant = instant_of(cell);

    return instant.second < CALENDAR_SECONDS && instant.nanosecond < SECOND &&
           (cell.kind == CELL_NUMBER || instant.nanosecond % TICK_NANOSECONDS);
}

static char *datetime_format(const struct column *column, struct cell cell, char *out)
{
    struct instant instant = instant_of(cell);

    out = date_format(column, cell_number(instant.second / DAY_SECONDS), out);
    *out++ = 'T';
    out = put_field(instant.second / 3600 % 24, ':', out);
    out = put_field(instant.second / 60 % 60, ':', out);
    out = digits_write_padded(instant.second % 60, 2, out);
    if (instant.nanosecond) {
        *out++ = '.';
        out = digits_write_padded(instant.nanosecond, 9, out);
        while (out[-1] == '0')
            out--;
    }
    *out++ = 'Z';
    return out;
}

static struct extent datetime_extent(struct cell cell)
{
    struct instant instant = instant_of(cell);
    uint128_t point = (uint128_t)instant.second * SECOND + instant.nanosecond;

    return (struct extent){point, point};
}

struct cell cell_of_time(uint64_t time)
{
    return cell_number((UNIX_EPOCH + time / SECOND) << TICK_BITS |
                       time % SECOND / TICK_NANOSECONDS);
}

uint64_t time_of_cell(struct cell cell)
{
    uint128_t point = datetime_extent(cell).first, epoch = (uint128_t)UNIX_EPOCH * SECOND;

    return (uint64_t)MIN(point - MIN(point, epoch), UINT64_MAX);
}

const struct type type_date = {
    .name = "date",
    .parse = date_parse,
    .holds = date_holds,
    .format = date_format,
    .extent = type_number_extent,
    .parse_point = date_parse_point,
};

const struct type type_datetime = {
    .name = "datetime",
    .parse = datetime_parse,
    .holds = datetime_holds,
    .format = datetime_format,
    .extent = datetime_extent,
};
