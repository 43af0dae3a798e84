#include "fs/python/iterator.h"

struct iterator {
    PyObject head;
    dictfs_row *row; /* NULL after the last result, so that its version is let go */
    row_reader *read;
    bool reading; /* making an object can collect garbage, and so run any code in any thread */
};

PyObject *iterator_new(int status, dictfs_row *row, row_reader *read)
{
    struct iterator *iterator =
        status < 0 ? NULL : PyObject_New(struct iterator, (PyTypeObject *)classes.iterator);

    if (!iterator) {
        dictfs_row_free(row);
        return status < 0 ? raise_failure(status) : NULL;
    }
    iterator->row = row;
    iterator->read = read;
    iterator->reading = false;
    return &iterator->head;
}

static PyObject *iterator_next(struct iterator *self)
{
    if (self->reading)
        return PyErr_Format(PyExc_ValueError, "the iterator is already running");

    int r = self->row ? dictfs_next(self->row) : 0;

    if (r < 0)
        return raise_failure(r);
    if (r == 0) {
        dictfs_row_free(TAKE(self->row));
        return NULL;
    }
    self->reading = true;

    PyObject *result = self->read(self->row);

    self->reading = false;
    return result;
}

static void iterator_free(struct iterator *self)
{
    dictfs_row_free(self->row);
    free_instance(&self->head);
}

PyType_Spec iterator_spec = {
    .name = "dictfs.Iterator",
    .basicsize = sizeof(struct iterator),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_iter, PyObject_SelfIter},
            {Py_tp_iternext, iterator_next},
            {Py_tp_dealloc, iterator_free},
            {0},
        },
};
