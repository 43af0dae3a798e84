/*
 * domain: a host name, kept in lower-case ASCII without an outer dot. Its first label may be `*`.
 */
#include <idn2.h>

#include "dict/base/spelling.h"
#include "dict/type/type.h"

#define LONGEST_NAME 253

/* Mapping can shorten a name: a letter of up to four bytes may become one. */
#define LONGEST_SPELLING (4 * (size_t)LONGEST_NAME)

enum byte_class {
    BYTE_LABEL = 1,
    BYTE_DOT = 2,
    BYTE_CAPITAL = 4,
    BYTE_UNICODE = 8,
    BYTE_OTHER = 16,
};

/* Underscores are not for hosts, but services and blocklists have them. */
static const uint8_t classes[256] = {
    [0 ... ','] = BYTE_OTHER,
    ['-'] = BYTE_LABEL,
    ['.'] = BYTE_DOT,
    ['/'] = BYTE_OTHER,
    ['0' ... '9'] = BYTE_LABEL,
    [':' ... '@'] = BYTE_OTHER,
    ['A' ... 'Z'] = BYTE_CAPITAL,
    ['[' ... '^'] = BYTE_OTHER,
    ['_'] = BYTE_LABEL,
    ['`'] = BYTE_OTHER,
    ['a' ... 'z'] = BYTE_LABEL,
    ['{' ... 0x7f] = BYTE_OTHER,
    [0x80 ... 0xff] = BYTE_UNICODE,
};

static size_t wildcard_size(struct span name)
{
    return span_starts_with(name, SPAN("*.")) ? 2 : span_equal(name, SPAN("*"));
}

/* The classes of a name's bytes, with BYTE_OTHER for an empty label too. */
static unsigned classes_of(struct span name)
{
    unsigned all = 0, previous = name.size == 1 && name.data[0] == '*' ? 0 : BYTE_DOT, empty = 0;

    for (size_t i = wildcard_size(name); i < name.size; i++) {
        unsigned class = classes[(uint8_t)name.data[i]];

        all |= class;
        empty |= class & previous;
        previous = class;
    }
    return (empty | previous) & BYTE_DOT ? all | BYTE_OTHER : all;
}

/* Squid and nginx write .example.com for a domain and all below it, as is meant here anyway. */
static struct span without_outer_dots(struct span name)
{
    if (name.size > 0 && name.data[name.size - 1] == '.')
        name.size--;
    return name.size > 0 && name.data[0] == '.' ? span_from(name, 1) : name;
}

static const char *check(struct span name, unsigned found)
{
    if (found & (BYTE_OTHER | BYTE_UNICODE))
        return "is not a host name; nocase would take it";
    return name.size > LONGEST_NAME ? "is longer than a host name's 253 bytes" : NULL;
}

/* The transitional rules take the symbols that IDNA 2008 forbids but registries have sold. */
static const char *parse_unicode(struct span name, struct arena *scratch, struct cell *cell)
{
    char spelling[LONGEST_SPELLING + 1];
    CLEANUP(freep) char *ascii = NULL;

    if (name.size > LONGEST_SPELLING)
        return check(name, 0);
    *(char *)mempcpy(spelling, name.data, name.size) = '\0';

    int r = idn2_to_ascii_8z(spelling, &ascii, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);

    if (r == IDN2_DISALLOWED)
        r = idn2_to_ascii_8z(spelling, &ascii, IDN2_NFC_INPUT | IDN2_TRANSITIONAL);
    if (r != IDN2_OK)
        return r == IDN2_MALLOC ? fault_memory : check(name, BYTE_OTHER);
    name = without_outer_dots(span_of(ascii));
    return check(name, classes_of(name)) ?: type_keep(name, scratch, cell);
}

static const char *domain_parse(UNUSED const struct column *column, struct span text,
                                struct arena *scratch, struct cell *cell)
{
    struct span name = without_outer_dots(text);
    unsigned found = classes_of(name);

    if ((found & (BYTE_UNICODE | BYTE_OTHER)) == BYTE_UNICODE)
        return parse_unicode(name, scratch, cell);

    const char *fault = check(name, found);

    if (!fault && found & BYTE_CAPITAL) {
        char *lower = arena_alloc(scratch, name.size);

        if (!lower)
            return fault_memory;
        for (size_t i = 0; i < name.size; i++)
            lower[i] = spelling_lower(name.data[i]);
        name.data = lower;
    }
    *cell = cell_bytes(CELL_BYTES, name);
    return fault;
}

static bool domain_holds(UNUSED const struct column *column, struct cell cell)
{
    return cell.kind == CELL_BYTES && cell.size <= LONGEST_NAME &&
           (classes_of(cell_span(cell)) & ~(unsigned)(BYTE_LABEL | BYTE_DOT)) == 0;
}

static char *domain_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    return mempcpy(out, cell.data, cell.size);
}

const struct type type_domain = {
    .name = "domain",
    .plain = true,
    .parse = domain_parse,
    .holds = domain_holds,
    .format = domain_format,
};
