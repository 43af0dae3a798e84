/* A row as Python's objects. */
#pragma once

#include "fs/python/module.h"

typedef PyObject *row_reader(dictfs_row *row);

/* Each is the only such cell, or a tuple of several. The value of a set's key is True. */
PyObject *read_key(dictfs_row *row);
PyObject *read_value(dictfs_row *row);

/* The pair of those two. */
PyObject *read_item(dictfs_row *row);

/* A dict of every column. */
PyObject *read_dict(dictfs_row *row);

/* A tuple of the columns' names. */
PyObject *read_names(dictfs_row *row);
