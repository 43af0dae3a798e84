/*
 * The Python module. It uses only the library's public calls and Python's stable ABI.
 *
 * As in Python's own API, a function that fails sets an exception and returns NULL or -1.
 */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "dict/base/util.h"
#include "fs/library/dictfs.h"

static inline void decrefp(PyObject **object)
{
    Py_XDECREF(*object);
}

/* Declares a reference that is dropped with its scope. */
#define OWNED CLEANUP(decrefp) PyObject

DEFINE_CLEANUP(dictfs *, dictfs_close)
DEFINE_CLEANUP(dictfs_row *, dictfs_row_free)

/* Set when the module is imported, and never freed. */
struct classes {
    PyObject *dictionary, *iterator;
    PyObject *keys_view, *values_view, *items_view;
    PyObject *mapping, *decimal; /* collections.abc.Mapping and decimal.Decimal */
};

extern struct classes classes;

/* Raises the library's latest failure. Returns NULL. */
PyObject *raise_failure(int code);

/* The same, but always as an OSError. */
PyObject *raise_os_error(int code);

/* The end of every tp_dealloc. */
void free_instance(PyObject *self);
