dictctl(1)

# NAME

dictctl - load, join, list and check dictfs dictionaries

# SYNOPSIS

*dictctl load* [*--replace*] _DIR_ _FILE_...

*dictctl join* _DIR_ [*--on* _COLUMN_] [*--delimiter* _X_] [*--header* | *--no-header*] [_FILE_]

*dictctl ls* _MOUNTPOINT_

*dictctl check* _STORE_

# DESCRIPTION

A *dictfs*(1) mount needs no client. *dictctl* adds what *cp* and *cat* cannot
give: the reason for a failure, progress, and lookups in a pipeline. _DIR_ is a
dictionary's folder. Every command takes *--help* and *--version*.

# COMMANDS

*load*
	Loads all the files as one transaction; *-* is stdin. With *--replace* they
	become the whole dictionary. A terminal gets a progress bar, and a failure
	prints the log's message.

*join*
	Copies _FILE_, or stdin, to stdout with the dictionary's values appended to
	each row. Rows come out as they arrive, so it can follow *tail -f*.

	*--on* gives the key's column, by name or by number from 1; repeat it for a
	key of several columns. *--delimiter* takes a character, tab, space or none.
	The first row is a header if it names the key's column, unless *--header* or
	*--no-header* says.

*ls*
	Lists a mount's dictionaries with their rows, memory and last load.

*check*
	Verifies every checksum in a store, and names each damaged file. It changes
	nothing, so a daemon may be serving the store.

# EXIT STATUS

0 for success, 1 for a failure or damage, and 2 for wrong arguments or a store
that cannot be checked.

# EXAMPLES

```
dictctl load --replace mnt/prices prices-*.csv.gz
tail -f access.log | dictctl join mnt/geoip --on 1 --delimiter space
```

# SEE ALSO

*dictfs*(1)
