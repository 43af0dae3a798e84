/*
 * ip and cidr. Every address is a point among the 2^128 of IPv6, where IPv4 lies at ::ffff:0:0/96.
 *
 *          IPv4                                  IPv6
 *   ip     the number                            16 bytes, in network order
 *   cidr   the number << 8 | the prefix length   the same, and a byte for the prefix length
 */
#include <arpa/inet.h>
#include <stdio.h>

#include "dict/base/digits.h"
#include "dict/base/spelling.h"
#include "dict/type/type.h"

#define ADDRESS_SIZE 16
#define ADDRESS_BITS 128
#define IPV4_PREFIX 96

static uint128_t load_address(const char *bytes)
{
    return (uint128_t)__builtin_bswap64(load64(bytes)) << 64 | __builtin_bswap64(load64(bytes + 8));
}

static void store_address(char *bytes, uint128_t point)
{
    store64(bytes, __builtin_bswap64((uint64_t)(point >> 64)));
    store64(bytes + 8, __builtin_bswap64((uint64_t)point));
}

/*
 * The lengths of an address's numbers cannot be predicted, so no branch depends on them. A leading
 * zero is refused, since some programs read it as octal.
 */
static bool parse_dotted(struct span text, uint128_t *point)
{
    if (text.size < strlen("0.0.0.0") || text.size > strlen("255.255.255.255"))
        return false;

    uint128_t rest = digits_load_short((struct span){text.data, MIN(text.size, 8)});
    uint64_t address = 0, faults = 0;
    size_t taken = 0;

    if (text.size > 8)
        rest |= (uint128_t)(load64(text.data + text.size - 8) >> 8 * (16 - text.size)) << 64;
    rest |= (uint128_t)'.' << 8 * text.size;
    for (int octet = 0; octet < 4; octet++) {
        /* Of digits and dots, only digits have the bit 0x10. */
        uint32_t bytes = (uint32_t)rest;
        unsigned size = (unsigned)__builtin_ctz((~bytes & 0x101000) | 0x10000000) / 8;
        uint64_t number = digits_of_eight(bytes, size, &faults);

        faults |= number >> 8 | ((uint8_t)(bytes >> 8 * size) ^ '.');
        faults |= ((uint8_t)bytes == '0') & (size > 1);
        address = address << 8 | number;
        rest >>= 8 * (size + 1);
        taken += size + 1;
    }
    *point = IPV4_POINTS | (uint32_t)address;
    return !faults && taken == text.size + 1;
}

static bool parse_ipv6(struct span text, uint128_t *point)
{
    char string[INET6_ADDRSTRLEN], bytes[ADDRESS_SIZE];

    if (text.size == 0 || text.size >= sizeof(string) || memchr(text.data, '\0', text.size))
        return false;
    *(char *)mempcpy(string, text.data, text.size) = '\0';
    if (inet_pton(AF_INET6, string, bytes) != 1)
        return false;
    *point = load_address(bytes);
    return true;
}

static bool parse_integer(struct span text, uint128_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!is_digit(text.data[i]) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, text.data[i] - '0', number))
            return false;
    return text.size > 0;
}

static bool parse_address(UNUSED const struct column *column, struct span text, uint128_t *point)
{
    if (parse_dotted(text, point))
        return true;
    if (!parse_integer(text, point))
        return parse_ipv6(text, point);
    if (*point <= UINT32_MAX)
        *point |= IPV4_POINTS;
    return true;
}

static char *format_address(uint128_t point, char *out)
{
    char bytes[ADDRESS_SIZE];

    /* inet_ntop would write these in the obsolete form ::a.b.c.d. */
    if (point > UINT16_MAX && point <= UINT32_MAX)
        return out + sprintf(out, "::%x:%x", (unsigned)(point >> 16), (unsigned)(uint16_t)point);
    if (!point_is_ipv4(point)) {
        store_address(bytes, point);
        inet_ntop(AF_INET6, bytes, out, INET6_ADDRSTRLEN);
        return out + strlen(out);
    }
    for (int shift = 24; shift >= 0; shift -= 8) {
        out = digits_write((uint8_t)((uint32_t)point >> shift), out);
        *out++ = '.';
    }
    return out - 1;
}

static const char *ip_parse(const struct column *column, struct span text, struct arena *scratch,
                            struct cell *cell)
{
    char bytes[ADDRESS_SIZE];
    uint128_t point;

    if (!parse_address(column, text, &point))
        return memchr(text.data, '/', text.size)
                   ? "is not a single address; cidr would take a network"
                   : "is not an IPv4 or IPv6 address; text would take it";
    if (point_is_ipv4(point)) {
        *cell = cell_number((uint32_t)point);
        return NULL;
    }
    store_address(bytes, point);
    return type_keep((struct span){bytes, sizeof(bytes)}, scratch, cell);
}

/* A small integer is an IPv4 address, but not in a range whose end is an integer of IPv6. */
static const char *ip_reparse_start(struct span start, struct span end, struct arena *scratch,
                                    struct cell *cell)
{
    char bytes[ADDRESS_SIZE];
    uint128_t first, last;

    if (end.size < strlen("4294967296") || !parse_integer(end, &last) || last <= UINT32_MAX ||
        !parse_integer(start, &first) || first > UINT32_MAX)
        return NULL;
    store_address(bytes, first);
    return type_keep((struct span){bytes, sizeof(bytes)}, scratch, cell);
}

static bool ip_holds(UNUSED const struct column *column, struct cell cell)
{
    if (cell.kind == CELL_NUMBER)
        return cell.number <= UINT32_MAX;
    return cell.kind == CELL_BYTES && cell.size == ADDRESS_SIZE &&
           !point_is_ipv4(load_address(cell.data));
}

static struct extent ip_extent(struct cell cell)
{
    uint128_t point = cell_has_bytes(cell) ? load_address(cell.data) : IPV4_POINTS | cell.number;

    return (struct extent){point, point};
}

static char *ip_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    return format_address(ip_extent(cell).first, out);
}

static uint128_t host_bits(uint64_t prefix)
{
    return prefix < ADDRESS_BITS ? ~(uint128_t)0 >> prefix : 0;
}

static const char *cidr_parse(UNUSED const struct column *column, struct span text,
                              struct arena *scratch, struct cell *cell)
{
    const char *slash = memchr(text.data, '/', text.size);
    struct span address = {text.data, slash ? (size_t)(slash - text.data) : text.size};
    char bytes[ADDRESS_SIZE + 1];
    uint128_t point;
    bool dotted = parse_dotted(address, &point);
    uint64_t implied = dotted ? IPV4_PREFIX : 0, prefix = ADDRESS_BITS - implied;

    if ((!dotted && !parse_ipv6(address, &point)) ||
        (slash && !digits_parse(span_from(text, address.size + 1), &prefix)))
        return "is not a network such as 10.0.0.0/8 or 2001:db8::/32; text would take it";
    if (prefix > ADDRESS_BITS - implied)
        return "has a prefix longer than its address";
    prefix += implied;
    if (point & host_bits(prefix))
        return "has bits set beyond its prefix, so it is a host and not a network";
    if (point_is_ipv4(point)) {
        *cell = cell_number((uint64_t)(uint32_t)point << 8 | (prefix - IPV4_PREFIX));
        return NULL;
    }
    store_address(bytes, point);
    bytes[ADDRESS_SIZE] = (char)prefix;
    return type_keep((struct span){bytes, sizeof(bytes)}, scratch, cell);
}

static uint128_t cidr_address(struct cell cell)
{
    return cell_has_bytes(cell) ? load_address(cell.data) : IPV4_POINTS | cell.number >> 8;
}

/* Counted in the bits of IPv6. */
static unsigned cidr_prefix(struct cell cell)
{
    if (cell_has_bytes(cell))
        return (uint8_t)cell.data[ADDRESS_SIZE];
    return IPV4_PREFIX + (unsigned)(cell.number & UINT8_MAX);
}

static bool cidr_holds(UNUSED const struct column *column, struct cell cell)
{
    if (cell.kind != CELL_NUMBER && (cell.kind != CELL_BYTES || cell.size != ADDRESS_SIZE + 1))
        return false;
    return (cell.kind == CELL_NUMBER ? cell.number >> 8 <= UINT32_MAX
                                     : !point_is_ipv4(cidr_address(cell))) &&
           cidr_prefix(cell) <= ADDRESS_BITS &&
           !(cidr_address(cell) & host_bits(cidr_prefix(cell)));
}

static char *cidr_format(UNUSED const struct column *column, struct cell cell, char *out)
{
    out = format_address(cidr_address(cell), out);
    *out++ = '/';
    return digits_write(cidr_prefix(cell) - (cell_has_bytes(cell) ? 0 : IPV4_PREFIX), out);
}

static struct extent cidr_extent(struct cell cell)
{
    return (struct extent){cidr_address(cell), cidr_address(cell) | host_bits(cidr_prefix(cell))};
}

const struct type type_ip = {
    .name = "ip",
    .addresses = true,
    .parse = ip_parse,
    .holds = ip_holds,
    .format = ip_format,
    .extent = ip_extent,
    .reparse_start = ip_reparse_start,
    .parse_point = parse_address,
};

const struct type type_cidr = {
    .name = "cidr",
    .addresses = true,
    .networks = true,
    .parse = cidr_parse,
    .holds = cidr_holds,
    .format = cidr_format,
    .extent = cidr_extent,
    .parse_point = parse_address,
};
