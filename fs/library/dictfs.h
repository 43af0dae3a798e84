/*
 * libdictfs: lookups in a dictfs dictionary, from any program, with no system call.
 *
 *     dictfs *countries;
 *     dictfs_row *row = NULL;
 *     const char *name;
 *
 *     if (dictfs_open("mnt/countries", &countries) < 0)
 *         errx(1, "%s", dictfs_error());
 *     if (dictfs_get(countries, "DE", 2, &row) > 0 && dictfs_value(row, &name, NULL) >= 0)
 *         puts(name);
 *     dictfs_row_free(row);
 *     dictfs_close(countries);
 *
 * Build with `pkg-config --cflags --libs dictfs`.
 *
 * VERSIONS. The library maps the daemon's own copy of the rows. A lookup sees every commit that
 * returned before it began, and never a part of one. The first lookup after a commit asks the
 * daemon for the new version, which does take system calls. A handle follows its path: after
 * `mv -T new old` it reads the new dictionary.
 *
 * ERRORS. A function that fails returns a negative errno, and leaves a sentence for dictfs_error.
 * A key that is missing is no failure. A handle outlives any failure, and the next call tries
 * again. Whatever takes a `dictfs *` can give:
 *
 *     -ENOTCONN  the daemon is gone. Lookups work again as soon as it is back.
 *     -ENOENT    the dictionary has been dropped or renamed
 *     -EACCES    the dictionary may not be read, or no longer
 *     -EIO       the rows that were needed are damaged
 *     -EPROTO    the daemon is too new for this library
 *     -ENOMEM, -EMFILE
 *
 * THREADS. Any number of threads may use one `dictfs` at once, and none waits for another. A
 * `dictfs_row` is for one thread at a time. Both stay valid in the child of a fork, but for rows
 * that other threads were using. No function is safe in a signal handler.
 *
 * The library prints nothing, never exits, starts no thread, sets no signal handler and keeps no
 * descriptor open. As with any mapped file, SIGBUS is raised if a snapshot or a store's file is cut
 * short while it is read: replace a snapshot by renaming a new one over it.
 */
#ifndef DICTFS_H
#define DICTFS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* An open dictionary or snapshot. */
typedef struct dictfs dictfs;

/*
 * The result of a lookup, and the memory that it is decoded into.
 *
 * Start with a null pointer, and pass its address to each lookup, as with getline. The first one
 * allocates the row and later ones, in any dictionary, reuse it. Free it with dictfs_row_free, even
 * if the lookup failed.
 *
 * A row keeps its version, whatever is committed, until its next lookup. It may outlive its
 * `dictfs`. A version that is kept also keeps its memory, or its disk space.
 */
typedef struct dictfs_row dictfs_row;

/* Why this thread's latest failed call failed. The text lasts until its next failure. */
const char *dictfs_error(void);

/*
 * Opening.
 */

/*
 * Opens a dictionary's folder in a mount, or a snapshot file, which needs no daemon. It reads no
 * rows, but for a snapshot of format 1 or one that cannot be mapped, which are copied into memory.
 *
 * Returns 0. Besides the errors of open(2), -EINVAL means a folder that is no dictionary, and
 * -EBADMSG a file that is no snapshot, or is damaged, cut short or too new. On failure `*result` is
 * null.
 */
int dictfs_open(const char *path, dictfs **result);

/*
 * Opens a second handle that stays at the current version, so that several lookups agree with each
 * other. It needs the daemon no more, and is closed on its own. Returns 0.
 */
int dictfs_pin(dictfs *dictionary, dictfs **result);

/* No other thread may be using the handle. Null is allowed. */
void dictfs_close(dictfs *dictionary);

/* Gives the number of rows. Returns 0. */
int dictfs_count(dictfs *dictionary, uint64_t *rows);

/*
 * Finding rows.
 *
 * A key is text, and means what it means in keys/, with no %-escapes: a typed key may be spelled in
 * any way that its type reads, and one that the type cannot read is missing. A key has a part for
 * each key column. With ranges there is one part more: a point, or START..END or a network for
 * exactly that row. START and END may also be two parts. A wrong number of parts is -EINVAL.
 */

/*
 * Looks up the `size` bytes at `key`. If a key has several parts, tabs separate them.
 *
 * Returns 1 if it is found, and then `*row` is at its row, or 0 if it is missing.
 */
int dictfs_get(dictfs *dictionary, const char *key, size_t size, dictfs_row **row);

/*
 * Looks up `count` keys of `width` parts each, all in one version. Part j of key i is the
 * sizes[i * width + j] bytes at parts[i * width + j], and may hold any byte. If `sizes` is null,
 * the parts are C strings. They are not needed after the call. A thousand keys at a time is
 * fastest, and several times as fast as dictfs_get in a large dictionary.
 *
 * Returns 0. dictfs_next then goes through the keys in order, the missing ones too.
 */
int dictfs_get_many(dictfs *dictionary, const char *const *parts, const size_t *sizes, size_t width,
                    size_t count, dictfs_row **row);

/* Returns 0. dictfs_next then goes through every row of one version, in no particular order. */
int dictfs_scan(dictfs *dictionary, dictfs_row **row);

enum dictfs_selector {
    DICTFS_EQUAL = 0,      /* as by/: the rows whose cell is the text, however that is spelled */
    DICTFS_PREFIX = 1,     /* as prefix/: those whose cell starts with it */
    DICTFS_ASCENDING = 2,  /* as sorted/: every row, with nulls last. The text is not used. */
    DICTFS_DESCENDING = 3, /* nulls still come last */
};

/*
 * Selects rows of one version by the named column, which the schema must `index`: otherwise it
 * fails with -EINVAL. The `size` bytes at `text` are not needed after the call.
 *
 * Returns 0. dictfs_next then goes through the rows, if there are any, in the column's order.
 */
int dictfs_select(dictfs *dictionary, const char *column, enum dictfs_selector selector,
                  const char *text, size_t size, dictfs_row **row);

/*
 * Replaces the results with the row that `row` is at, its parent, and so on up, as in ancestors/.
 *
 * Returns 0, and dictfs_next then goes through them. It fails with -ELOOP on a cycle, and with
 * -EINVAL if `row` is not at a row or the schema has no `parent`.
 */
int dictfs_ancestors(dictfs_row *row);

/* Moves to the first result, or the next. Returns 1, or 0 after the last one. */
int dictfs_next(dictfs_row *row);

/* Returns 1 if `row` is at a row, and 0 if it is at a missing key or at nothing. */
int dictfs_found(const dictfs_row *row);

/* Lets go of its version too. Null is allowed. */
void dictfs_row_free(dictfs_row *row);

/*
 * Columns.
 *
 * They are numbered from 0 as in export/rows.tsv: those of the key, a range's bounds included, and
 * then the values. They are those of the row's version, and are known after any lookup that did not
 * fail, even of a missing key. A dictionary that has never been loaded may have none.
 */

/* How many columns there are, and how many of them are the key's. */
int dictfs_columns(const dictfs_row *row);
int dictfs_key_columns(const dictfs_row *row);

/* A column's name, which lasts until the row's next lookup, or null if there is no such column. */
const char *dictfs_column_name(const dictfs_row *row, int column);

/* Returns the number of the column of this name, or -ENOENT. */
int dictfs_column(const dictfs_row *row, const char *name);

/*
 * Cells.
 *
 * Each of these fails with -EINVAL if `row` is not at a row, or has no such column. A text is
 * followed by a zero byte, but may hold some too; `size` may be null. It belongs to the row, and
 * lasts until that next moves or is freed.
 */

/* Later releases may add types. The text of a cell of any type can be read. */
enum dictfs_type {
    DICTFS_NULL = 0,
    DICTFS_TEXT = 1,    /* anything untyped, and dates, addresses, lists and so on */
    DICTFS_INTEGER = 2, /* a typed whole number; a sum may need more than 64 bits */
    DICTFS_DECIMAL = 3, /* any other exact number */
    DICTFS_FLOAT = 4,
};

/* Returns a cell's dictfs_type. */
int dictfs_type(dictfs_row *row, int column);

/* Gives what keys/ does, without the newline: the only value, or several as TSV. Returns 0. */
int dictfs_value(dictfs_row *row, const char **text, size_t *size);

/* Gives what columns/ does, without the newline. Returns 1, or 0 and "" for a null. */
int dictfs_text(dictfs_row *row, int column, const char **text, size_t *size);

/*
 * These read a cell as a number, whether or not its column is typed. They return 1, or 0 and zero
 * for a null or an empty text. They fail with -EDOM if it is not a number of that type, or does not
 * fit: only dictfs_double rounds.
 */
int dictfs_int64(dictfs_row *row, int column, int64_t *number);
int dictfs_uint64(dictfs_row *row, int column, uint64_t *number);
int dictfs_double(dictfs_row *row, int column, double *number);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
