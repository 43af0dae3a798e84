dictfs(1)

# NAME

dictfs - mount lookup dictionaries

# SYNOPSIS

*dictfs* [*-f*] [*-o* _OPTION_,...] [_STORE_] _MOUNTPOINT_

# DESCRIPTION

*dictfs* is a FUSE filesystem whose folders are key-value tables. Copying a CSV,
TSV or JSON file in loads it, and reading a file looks a key up.

Without a _STORE_ the dictionaries last until the unmount. With one, a folder
that dictfs makes and keeps to itself, each change is on the disk before it is
acknowledged.

A _STORE_ of s3://_BUCKET_/_PREFIX_ is shared by all hosts that mount it. The
endpoint, region and credentials come from the usual *AWS\_\** variables and
files.

The command returns once the mount answers. *fusermount3 -u* or SIGTERM stops
the daemon.

# OPTIONS

*-f*
	Stay in the foreground, and report troubles on stderr instead of to syslog.

*--help*, *--version*
	Print the usage or the version.

*-o* takes the options of *mount.fuse3*(8), and these. A _SIZE_ may end in K, M,
G or T. Memory means RAM, or the cgroup's limit if that is less.

*size=*_SIZE_
	The most that all dictionaries may hold. Half of memory by default, or the
	disk with a _STORE_.

*work_mem=*_SIZE_
	Memory for all loads, merges and queries, beyond which they spill. An eighth
	of memory by default; at least 16M.

*spill=*_DIR_
	The folder for spill files. By default the _STORE_, $TMPDIR or /var/tmp.

*max_load_factor=*_F_
	How full a table that folds duplicates gets, from 0.5 to 0.99. Default 0.9.

*threads=*_N_
	Workers. By default one for each usable CPU.

*list_max=*_N_
	The most keys that keys/ lists. Default 100000.

*allow_other*
	Let other users in, as far as each dictionary's owner, group and mode allow.

*user_writers=*_N_, *user_names=*_N_, *user_bytes=*_SIZE_
	Caps for each user: files open for writing (256), staged files and answers
	kept (1024), and what those hold (*work_mem* and half of the spill disk).

*staged_timeout=*_N_, *answer_timeout=*_N_
	Seconds that a staged file waits for its rename (3600), and that an idle
	answer is kept (600).

*node_cache=*_SIZE_
	Memory for the names that the kernel has cached. Default 12M.

*max_threads=*_N_
	The most requests served at once. Default 512.

*old_kernel*
	Use no cache control that is newer than Linux 6.15.

*no_proc*
	Do not inspect writers through /proc.

These are for a store in a bucket:

*cache=*_DIR_, *cache_size=*_SIZE_
	Where its data is kept on this host (under /var/cache or ~/.cache), and how
	much (half of the free space). What does not fit is fetched as keys ask.

*poll=*_SECONDS_
	How often to look for other hosts' commits. Default 1.

*ro*
	Change nothing. It needs only the right to read, and query/ still works.

*grace=*_SECONDS_
	How long replaced data stays in the bucket for slow readers. Default 3600.

*bucket_timeout=*_SECONDS_
	How long a write is tried; a lookup gets a quarter of it. Default 60.

# FILES

A data file copied to the root makes a dictionary named after it. *mkdir*,
*rmdir* and *mv* make, drop and rename dictionaries. Each holds:

*keys/*_KEY_
	A row's values. Write it to set them; remove it to delete the row. In a
	name, %2F, %25, %2E and %00 stand for /, %, . and NUL.

*columns/*_COLUMN_/_KEY_, *json/*_KEY_
	One value of a row, which can be written too, and the row as a JSON object.

*load/*, *replace/*, *update/*, *delete/*
	A file written here adds its rows, becomes the whole dictionary, changes some
	columns, or names keys to delete. It takes effect whole at its last close, or not at all. A
	name that starts with a dot waits until it is renamed to one that does not.

*query/*
	Write a file of keys, then read it back with the values appended.

*export/*
	Every row, as rows.tsv, rows.csv, rows.jsonl or spreadsheet.csv, and
	snapshot.dict, the backup.

*by/*_COLUMN_/_VALUE_, *prefix/*_COLUMN_/_TEXT_, *sorted/*_COLUMN_/, *ancestors/*_KEY_
	Rows by a column that the schema names in *index*, or in *parent*.

*versions/*
	What *keep* in the schema has kept. Write a number to versions/restore to go
	back to that one.

*digest*
	One line, which is equal wherever the rows are.

*schema*
	Optional settings: columns, keys, types, ranges, merges, indexes, expiry, and
	how to read files.

*stats*, *log*
	Figures, and the latest events. The root has both too, and *metrics* for
	Prometheus.

# DIAGNOSTICS

A filesystem can only answer with an error number. *log* has the whole sentence.

No such file or directory
	The key is not in the dictionary.

Bad message
	A row or a setting was refused, and nothing has changed.

No space left on device
	*size* is reached, or the disk of the store or the spill files is full.

Input/output error
	The bucket is out of reach, or the store is damaged; run *dictctl check*.

Transport endpoint is not connected
	The daemon was killed. Start it again, which clears the dead mount.

# EXAMPLES

```
mkdir mnt && dictfs store mnt
cp countries.csv mnt/
cat mnt/countries/keys/DE
```

In /etc/fstab:

```
/var/lib/dictfs/main /mnt/dict fuse.dictfs allow_other,nofail 0 0
```

As a service, on /mnt/dictfs/main:

```
systemctl enable --now dictfs@main
```

# SEE ALSO

*dictctl*(1), *libdictfs*(3), *fusermount3*(1), *mount.fuse3*(8)

The manual is the docs folder, which the Debian package puts in
/usr/share/doc/dictfs.
