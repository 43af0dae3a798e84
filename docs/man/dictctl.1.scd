dictctl(1)

# NAME

dictctl - load, ask, list and check dictfs dictionaries

# SYNOPSIS

*dictctl load* [*--replace*] [_OPTION_...] _DIR_ [_FILE_|_URL_...]

*dictctl join* _DIR_ [*--on* _COLUMN_] [_OPTION_...] [_FILE_]

*dictctl get* _DIR_ [_KEY_...]

*dictctl history* _DIR_

*dictctl rollback* _DIR_ [_N_]

*dictctl ls* _MOUNTPOINT_

*dictctl check* _STORE_

# DESCRIPTION

A *dictfs*(1) mount needs no client. *dictctl* adds what *cp* and *cat* cannot
give: the reason for a failure, progress, and lookups in a pipeline. _DIR_ is a
dictionary's folder. Every command takes *--help* and *--version*.

# COMMANDS

*load*
	Loads all the files as one transaction; *-* is stdin. With *--replace* they
	become the whole dictionary, and with *--update* they change only the columns
	that they have. A terminal gets a progress bar, and a failure
	prints the log's message, as does a warning. A _DIR_ that is absent is made,
	with the settings in *--schema* _FILE_.

	A zip or tar archive gives its members; *--members* _PATTERN_ chooses among
	them. An http or https _URL_ is fetched, and with *--if-changed* only if it
	has changed since it was last loaded. *--run* _COMMAND_ loads what a shell
	command prints, and commits only if that exits with 0. *--timeout* _SECONDS_
	gives up on a stall: by default after 60 for a URL, and never for a command.
	*--name* _NAME_ has the input read as a file of that name, such as rows.csv.

*join*
	Copies _FILE_, or stdin, to stdout with the dictionary's values appended to
	each row. Rows come out as they arrive, so it can follow *tail -f*.

	*--on* gives the key's column, by name or by number from 1; repeat it for a
	key of several columns. *--delimiter* takes a character, tab, space or none.
	The first row is a header if it names the key's column, unless *--header* or
	*--no-header* says. In JSON, *--on* names a field, such as http.ip.

	*--values* _A,B_ appends only those columns, and *--prefix* _TEXT_ goes
	before their names. *--default* _TEXT_ is what a miss gets. *--hits* and
	*--misses* keep only those rows. *--output-delimiter* _X_ writes all cells
	with another delimiter. *--by* _A_ looks up the indexed column _A_, and gives a
	line for each row that matches. _DIR_ may be a snapshot.

*get*
	Prints each _KEY_'s value, and exits with 1 if any is missing. Without a _KEY_
	it answers each line of stdin at once, so it can be a coprocess. _DIR_ may be
	a snapshot.

*history*, *rollback*
	List the versions that *keep* _N_ in the schema has kept, and make one of them
	current again: by default the newest.

*ls*
	Lists a mount's dictionaries with their rows, memory and last load.

*check*
	Verifies every checksum in a store, which is a folder or
	s3://_BUCKET_/_PREFIX_, and names each damaged file. It changes
	nothing, so a daemon may be serving the store.

# FILES

_$XDG_STATE_HOME/dictfs/_, or _~/.local/state/dictfs/_
	What *--if-changed* remembers.

_/etc/dictfs/refresh/NAME.conf_
	The settings of the systemd units dictfs-refresh@NAME.service and .timer:
	DIR, and FROM or RUN; perhaps SCHEMA and OPTIONS.

# EXIT STATUS

0 for success, 1 for a failure or damage, and 2 for wrong arguments or a store
that cannot be checked.

# EXAMPLES

```
dictctl load --replace mnt/prices prices-*.csv.gz
dictctl load --replace --if-changed mnt/hosts https://example.com/hosts.zip
tail -f access.log | dictctl join mnt/geoip --on 1 --delimiter space
```

# SEE ALSO

*dictfs*(1), *libdictfs*(3)
