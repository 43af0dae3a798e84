/* Python's objects as the texts of keys. */
#pragma once

#include "fs/python/module.h"

/* One part of a key. It may point into itself, so it must not be moved. */
struct part {
    struct span text;
    PyObject *owner; /* of the text, or NULL */
    char digits[24];
};

/* After a failure too, the part must be freed. */
int part_init(struct part *part, PyObject *object);
void part_free(struct part *part);

/* How many parts a key has. */
Py_ssize_t key_width(PyObject *key);

/* dictfs_get_many of `count` keys, each of which has the width of the first. */
int keys_look_up(dictfs *const *handle, PyObject *const *keys, size_t count, dictfs_row **row);

/* dictfs_get. Returns whether the key is there. */
int key_look_up(dictfs *const *handle, PyObject *key, dictfs_row **row);

/* Raises ValueError if the handle is closed. */
bool check_open(const dictfs *handle);
