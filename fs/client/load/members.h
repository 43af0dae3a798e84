/* The members of a zip or tar archive, read in passing: nothing is unpacked to disk. */
#pragma once

#include "fs/client/load/source.h"

/* As much of a file's start as tells an archive. One block of bzip2 takes up to 900 kB. */
#define ARCHIVE_HEAD_SIZE MIB

/* A workbook is a zip file too, but is not taken for an archive. */
bool is_archive(const char *name, struct span head);

struct members;

/*
 * Takes `source`, whose first bytes are `head`. A shell pattern chooses among the members, by
 * their paths or their last names. Without one, all must be tables of one kind.
 */
int members_open(struct source *source, struct span head, const char *pattern,
                 struct members **result, struct error *error);
void members_free(struct members *members);
DEFINE_CLEANUP(struct members *, members_free)

/* Lends the next member until the next call. Gives NULL once the archive has proved whole. */
int members_next(struct members *members, struct source **member, struct error *error);
