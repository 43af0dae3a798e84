/* An iterator over the results of one call of the library. */
#pragma once

#include "fs/python/cells.h"

extern PyType_Spec iterator_spec;

/* Takes the row, whatever happens. `status` is that of the call which has filled it. */
PyObject *iterator_new(int status, dictfs_row *row, row_reader *read);
