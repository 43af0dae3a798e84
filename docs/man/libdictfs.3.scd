libdictfs(3)

# NAME

libdictfs - look keys up in a dictfs dictionary or snapshot

# SYNOPSIS

```
#include <dictfs.h>

cc program.c $(pkg-config --cflags --libs dictfs)
```

# DESCRIPTION

The library maps the rows that a *dictfs*(1) daemon holds, or a snapshot file,
so a lookup makes no system call. It sees every commit that returned before it
began. <dictfs.h> gives each function's arguments and results.

Threads may share a *dictfs* handle. A *dictfs_row* holds a result, and is for
one thread at a time: start with a null pointer, and pass its address to each
lookup, as with *getline*(3). Both stay valid across *fork*(2).

# FUNCTIONS

*dictfs_open*, *dictfs_close*
	Open a dictionary's folder or a snapshot, and close it.

*dictfs_pin*
	Open a second handle that stays at the current version.

*dictfs_count*
	Give the number of rows.

*dictfs_get*
	Look one key up. Returns 1 if it is found, and 0 if not.

*dictfs_get_many*, *dictfs_scan*, *dictfs_select*, *dictfs_ancestors*
	Find the rows of many keys, all rows, those that an index selects, or a row
	and those above it.

*dictfs_next*, *dictfs_found*
	Step through these results, and tell a row from a missing key.

*dictfs_columns*, *dictfs_key_columns*, *dictfs_column_name*, *dictfs_column*
	Count and name the columns.

*dictfs_value*
	Give a row's values as keys/ does.

*dictfs_type*, *dictfs_text*, *dictfs_int64*, *dictfs_uint64*, *dictfs_double*
	Read one cell.

*dictfs_row_free*
	Free a result, and let go of its version.

# ERRORS

A function that fails returns a negative errno, and *dictfs_error* then gives a
sentence. A missing key is no failure. A handle outlives any failure.

*ENOTCONN*
	The daemon is gone. Lookups work again as soon as it is back.

*ENOENT*, *EACCES*
	The dictionary has been dropped or renamed, or may not be read.

*EIO*, *EBADMSG*
	The rows are damaged, or the file is no whole snapshot.

*EINVAL*, *EDOM*
	There is no such column or key part, or the cell is no such number.

# NOTES

*chmod*(1) cannot take back what a process has already mapped. A version that a
row or a pin holds keeps its memory or disk space until it is let go.

Replace a snapshot by renaming a new one over it. Writing into it can raise
SIGBUS in its readers, as with any mapped file.

# SEE ALSO

*dictfs*(1), *dictctl*(1)
