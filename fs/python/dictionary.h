/* dictfs.Dictionary: a read-only Mapping. */
#pragma once

#include "fs/python/module.h"

extern PyType_Spec dictionary_spec;

/* The __iter__ of values() and items(): one scan, where Mapping's would look each key up again. */
extern PyMethodDef iterate_values, iterate_items;

/* Takes the handle, whatever happens. */
PyObject *dictionary_wrap(dictfs *handle);
