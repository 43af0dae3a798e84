/* Finds where the rows of a JSON file end, once its shape is known. */
#include "loader/detect/json_shape.h"
#include "loader/text/scan.h"

bool json_take_byte(struct span *text, char byte)
{
    if (text->size == 0 || text->data[0] != byte)
        return false;
    *text = scan_past_space(span_from(*text, 1));
    return true;
}

bool json_starts_rows(struct span text)
{
    return json_take_byte(&text, '[') && json_take_byte(&text, '{');
}

size_t json_shape_cut(const struct json_shape *shape, struct span text)
{
    size_t whole = 0;

    if (shape->by_line)
        return scan_whole_lines(text);
    for (;;) {
        struct span rest = span_from(text, whole);
        size_t size = json_extent(rest, !shape->closer);
        struct span after = span_from(rest, size);

        if (after.size == 0)
            return whole;
        if (!shape->closer)
            whole += MAX(size, 1);
        else if (after.data[0] == ',')
            whole += size + 1;
        else /* What closes the rows waits for the end of the file; anything else is refused now. */
            return json_take_byte(&after, shape->closer) && (shape->depth > 0 || after.size == 0)
                       ? whole
                       : text.size;
    }
}

static int next_alone(const struct json_shape *shape, struct span *text, struct span *row)
{
    /* Objects cut out of an array often keep their commas. */
    while (json_take_byte(text, ','))
        continue;
    if (text->size == 0)
        return 0;
    *row = *text;
    if (shape->by_line) {
        *row = scan_line(text);
    } else {
        row->size = MAX(json_extent(*text, true), 1);
        *text = span_from(*text, row->size);
    }
    return 1;
}

/* Takes the members that follow the rows in one of the objects around them. */
static int take_siblings(const struct json_shape *shape, struct span *text, struct arena *scratch,
                         struct error *error)
{
    struct json_member member;

    for (; json_take_byte(text, ','); *text = scan_past_space(*text)) {
        int r = json_take_member(text, &member, scratch, error);

        if (r < 0)
            return r == -ENOMEM ? r : READ_BROKEN;
        if (shape->guessed && member.bare && json_starts_rows(member.text))
            return error_set(error, READ_BROKEN,
                             "%s is a second array of objects; `rows NAME` says which has the rows",
                             excerpt(member.name).text);
    }
    return 0;
}

/* Checks that the file ends as it began. `end` starts where its last row, `row`, stops. */
static int check_end(const struct json_shape *shape, const struct json_cursor *cursor,
                     struct span end, struct span *row, struct error *error)
{
    struct span rest = end;
    bool closed = json_take_byte(&rest, shape->closer);

    for (unsigned depth = 0; closed && depth < shape->depth; depth++) {
        int r = take_siblings(shape, &rest, cursor->scratch, error);

        if (r < 0) {
            *row = rest;
            return r;
        }
        closed = json_take_byte(&rest, '}');
    }
    if (rest.size == 0 && closed && cursor->last)
        return 0;
    if (rest.size == 0)
        return error_set(error, READ_BROKEN,
                         "the JSON is cut off, or a bracket or quote never closes, in %s",
                         excerpt(cursor->rest).text);
    if (end.data[0] == '{' || end.data[0] == '[')
        return error_set(error, READ_BROKEN, JSON_TOO_DEEP);

    /* How much of what follows has arrived is chance, so the message shows what came before. */
    *row = end;
    return error_set(error, READ_BROKEN, "the file began as %s, but does not end like one after %s",
                     shape->description,
                     excerpt(span_between(cursor->rest.data, end.data + 1)).text);
}

int json_shape_next(const struct json_shape *shape, struct json_cursor *cursor, struct span *row,
                    struct error *error)
{
    struct span *text = &cursor->rest;

    *row = *text = scan_past_space(*text);
    if (!shape->closer)
        return next_alone(shape, text, row);
    if (text->size == 0 && (!cursor->last || cursor->closed))
        return 0;

    size_t size = json_extent(*text, false);
    struct span after = span_from(*text, size);

    if (!json_take_byte(&after, ',')) {
        int r = check_end(shape, cursor, after, row, error);

        if (r < 0)
            return r;
        after = span_from(after, after.size);
        cursor->closed = true;
    }
    *text = after;
    row->size = size;
    return size > 0 || !cursor->closed;
}
