/*
 * A dictionary's settings. A schema is immutable and counted by reference.
 *
 * Settings may name columns before any are known. The schema is *bound* once `columns` or a first
 * load has named them all; until then it has no columns, keys or values, and no rows.
 */
#pragma once

#include "dict/schema/column.h"
#include "dict/schema/statement.h"

enum duplicates {
    DUPLICATES_LAST,
    DUPLICATES_FIRST,
    DUPLICATES_ERROR,
};

/* Where the columns' names came from. */
enum naming {
    NAMING_UNBOUND,
    NAMING_GIVEN,    /* `columns`, a header or JSON fields */
    NAMING_STAND_IN, /* key and value, or c1, c2, ... */
};

struct schema {
    enum duplicates duplicates;
    enum date_order date_order;
    uint64_t min_rows;
    unsigned min_share; /* of the current rows, in hundredths of a percent */
    unsigned keep;
    bool key_declared; /* by `key` or `range` */
    bool merges;       /* some value has a merge function */
    enum naming naming;

    /* The files' columns, in their order. */
    size_t column_count;
    const struct column *columns;

    /* What makes a row's key: key_count key columns, then the range's start and end if any. */
    size_t part_count;
    size_t key_count;
    const struct column *const *parts;

    /* The values as they are shown, a count last; and the same by slot, as they are stored. */
    size_t value_count;
    const struct column *const *values;
    const struct column *const *slots;

    /* Each of these may be NULL. */
    const struct column *matching; /* the key's last part, if it is a domain or a prefix */
    const struct column *parent;
    const struct column *expires;
    uint64_t ttl; /* seconds, or 0 */

    /* The last statement of each setting, or NULL. */
    const struct statement *given[SETTINGS];
};

/* Whether rows are looked up by a point: under `range`, or with a `cidr` key. */
static inline bool schema_has_ranges(const struct schema *schema)
{
    return schema->part_count > schema->key_count;
}

/* The columns of a row as it is shown: part_count parts, then value_count values. */
static inline const struct column *schema_shown(const struct schema *schema, size_t index)
{
    return index < schema->part_count ? schema->parts[index]
                                      : schema->values[index - schema->part_count];
}

/* Whether a file may lack the column, since `ttl` fills it. */
static inline bool schema_fills(const struct schema *schema, const struct column *column)
{
    return schema->ttl && column == schema->expires;
}

/* How many columns a file without a header needs. It may lack a last one that `ttl` fills. */
static inline size_t schema_least_columns(const struct schema *schema)
{
    size_t count = schema->column_count;

    return count - (count > 0 && schema_fills(schema, &schema->columns[count - 1]));
}

/* Whether runs have a sorted index of the column. */
static inline bool schema_sorts_by(const struct schema *schema, const struct column *column)
{
    return column->indexed || column == schema->expires;
}

const struct schema *schema_ref(const struct schema *schema);
void schema_unref(const struct schema *schema);
DEFINE_CLEANUP(const struct schema *, schema_unref)

/* Reads settings on top of the defaults. Fails with -EBADMSG, naming the line. */
int schema_parse(struct span text, const struct schema **result, struct error *error);

/* Appends the settings in force. schema_parse of that text gives an equal schema. */
void schema_format(const struct schema *schema, struct buffer *out);

/*
 * What a write to the `schema` file makes of `current`: `>>` if `append`, else `>`. The shape of a
 * `filled` dictionary stays, and a setting that would change it fails with -EBUSY.
 */
int schema_edit(const struct schema *current, struct span text, bool append, bool filled,
                const struct schema **result, struct error *error);

/* Checks the first lines of such a write, for the faults that no later line could mend. */
int schema_check_lines(const struct schema *current, struct span text, bool append, bool filled,
                       struct error *error);

/*
 * Names the columns, for a first load; NULL `names` asks for stand-ins. Fails with -EBADMSG if a
 * setting names a column that is not there. Binding the same schema again with more names at the
 * end moves no slot, so JSON can meet new fields half way through a load.
 */
int schema_bind(const struct schema *unbound, const struct span *names, size_t count,
                const struct schema **result, struct error *error);

/* The `index`th of the words by which settings name columns, or NULL data past the last. */
struct span schema_mention(const struct schema *schema, size_t index);

/* Whether a setting names this column, whatever the letter case or padding. */
bool schema_mentions(const struct schema *schema, struct span name);

/* The file column or count of this exact name, or NULL. */
const struct column *schema_column(const struct schema *schema, struct span name);

/* The fewest rows that a replace may have, if the dictionary has `rows` now. */
uint64_t schema_least_rows(const struct schema *schema, uint64_t rows);

/* `min_rows` and `keep` guard a dictionary against the loads to come, and belong to no version. */
enum adoption {
    ADOPT_NO_SAFEGUARDS,
    ADOPT_UNSET_SAFEGUARDS, /* those that are at their defaults give way */
};

/* What becomes of `current` when rows arrive with their own schema, as a snapshot's do. */
int schema_adopt(const struct schema *current, const struct schema *arriving,
                 enum adoption adoption, const struct schema **result, struct error *error);

struct schema_changes {
    char text[800]; /* "now `A`, `B`; no longer `C`", or "" */
};

int schema_compare(const struct schema *before, const struct schema *after,
                   struct schema_changes *changes, struct error *error);

/* Whether rows of one are rows of the other. */
bool schema_same_shape(const struct schema *a, const struct schema *b);

/*
 * The schema after a load that read its rows under `loaded` commits to a dictionary that by now
 * has `current`: `current`, bound to the loaded columns if it was unbound. Fails with -EBUSY if
 * that is not the shape of the rows.
 */
int schema_reconcile(const struct schema *current, const struct schema *loaded,
                     const struct schema **result, struct error *error);
