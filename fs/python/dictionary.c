#include "fs/python/dictionary.h"

#include "fs/python/iterator.h"
#include "fs/python/keys.h"

/* How many keys get_many hands to the library at a time. */
#define BATCH 1024

struct dictionary {
    PyObject head;
    dictfs *handle;  /* NULL once it is closed */
    dictfs_row *row; /* for the next lookup, or NULL */
};

PyObject *dictionary_wrap(dictfs *handle)
{
    struct dictionary *self = PyObject_New(struct dictionary, (PyTypeObject *)classes.dictionary);

    if (!self) {
        dictfs_close(handle);
        return NULL;
    }
    self->handle = handle;
    self->row = NULL;
    return &self->head;
}

static PyObject *dictionary_close(struct dictionary *self, UNUSED PyObject *arguments)
{
    dictfs_row_free(TAKE(self->row));
    dictfs_close(TAKE(self->handle));
    Py_RETURN_NONE;
}

static void dictionary_free(struct dictionary *self)
{
    Py_DECREF(dictionary_close(self, NULL));
    free_instance(&self->head);
}

static PyObject *dictionary_enter(struct dictionary *self, UNUSED PyObject *arguments)
{
    return check_open(self->handle) ? Py_NewRef(&self->head) : NULL;
}

static PyObject *dictionary_pin(struct dictionary *self, UNUSED PyObject *arguments)
{
    dictfs *pinned;

    if (!check_open(self->handle))
        return NULL;

    int r = dictfs_pin(self->handle, &pinned);

    return r < 0 ? raise_failure(r) : dictionary_wrap(pinned);
}

/*
 * Returns whether the key is there, and if so gives what `read` makes of its row. Making an object
 * can run any code in any thread, so the row is taken out of the dictionary meanwhile.
 */
static int look_up(struct dictionary *self, PyObject *key, row_reader *read, PyObject **result)
{
    dictfs_row *row = TAKE(self->row);
    int r = key_look_up(&self->handle, key, &row);

    if (r > 0 && read && !(*result = read(row)))
        r = -1;
    if (self->row || !self->handle)
        dictfs_row_free(row);
    else
        self->row = row;
    return r;
}

static PyObject *require(struct dictionary *self, PyObject *key, row_reader *read)
{
    PyObject *result = NULL;

    if (look_up(self, key, read, &result) == 0) {
        /* A bare tuple would be taken for the exception's arguments. */
        OWNED *arguments = PyTuple_Pack(1, key);

        if (arguments)
            PyErr_SetObject(PyExc_KeyError, arguments);
    }
    return result;
}

static PyObject *dictionary_subscript(struct dictionary *self, PyObject *key)
{
    return require(self, key, read_value);
}

static PyObject *dictionary_row(struct dictionary *self, PyObject *key)
{
    return require(self, key, read_dict);
}

static int dictionary_contains(struct dictionary *self, PyObject *key)
{
    return look_up(self, key, NULL, NULL);
}

static PyObject *dictionary_get(struct dictionary *self, PyObject *const *arguments,
                                Py_ssize_t count)
{
    PyObject *result = NULL;

    if (count < 1 || count > 2)
        return PyErr_Format(PyExc_TypeError, "get() takes a key and perhaps a default");
    if (look_up(self, arguments[0], read_value, &result) == 0)
        return Py_NewRef(count == 2 ? arguments[1] : Py_None);
    return result;
}

/* Replaces keys of the list with their values, from the `first` on. Returns how many. */
static Py_ssize_t answer_batch(dictfs *pinned, PyObject *list, Py_ssize_t first, PyObject *fallback,
                               dictfs_row **row)
{
    PyObject *keys[BATCH] = {PyList_GetItem(list, first)};
    Py_ssize_t most = MIN(PyList_Size(list) - first, BATCH), width = key_width(keys[0]), count = 1;

    while (count < most && key_width(keys[count] = PyList_GetItem(list, first + count)) == width)
        count++;
    if (keys_look_up(&pinned, keys, (size_t)count, row) < 0)
        return -1;
    for (Py_ssize_t i = 0; i < count; i++) {
        int r = dictfs_next(*row);
        PyObject *value = r < 0                ? raise_failure(r)
                          : dictfs_found(*row) ? read_value(*row)
                                               : Py_NewRef(fallback);

        if (!value || PyList_SetItem(list, first + i, value) < 0)
            return -1;
    }
    return count;
}

static PyObject *dictionary_get_many(struct dictionary *self, PyObject *arguments, PyObject *named)
{
    static const char *names[] = {"", "default", NULL};
    CLEANUP(dictfs_closep) dictfs *pinned = NULL;
    CLEANUP(dictfs_row_freep) dictfs_row *row = NULL;
    PyObject *keys, *fallback = Py_None;

    if (!PyArg_ParseTupleAndKeywords(arguments, named, "O|O:get_many", (char **)names, &keys,
                                     &fallback))
        return NULL;
    if (PyUnicode_Check(keys) || PyBytes_Check(keys))
        return PyErr_Format(PyExc_TypeError, "get_many() takes several keys, not one text");

    OWNED *list = PySequence_List(keys);

    if (!list || !check_open(self->handle))
        return NULL;

    int r = dictfs_pin(self->handle, &pinned);

    if (r < 0)
        return raise_failure(r);
    for (Py_ssize_t done = 0, count; done < PyList_Size(list); done += count)
        if ((count = answer_batch(pinned, list, done, fallback, &row)) < 0 || PyErr_CheckSignals())
            return NULL;
    return TAKE(list);
}

static Py_ssize_t dictionary_length(struct dictionary *self)
{
    uint64_t rows;

    if (!check_open(self->handle))
        return -1;

    int r = dictfs_count(self->handle, &rows);

    if (r >= 0)
        return (Py_ssize_t)rows;
    raise_failure(r);
    return -1;
}

static PyObject *dictionary_columns(struct dictionary *self, UNUSED void *context)
{
    CLEANUP(dictfs_row_freep) dictfs_row *row = NULL;

    if (!check_open(self->handle))
        return NULL;

    int r = dictfs_scan(self->handle, &row);

    return r < 0 ? raise_failure(r) : read_names(row);
}

static PyObject *scan(struct dictionary *self, row_reader *read)
{
    dictfs_row *row = NULL;

    if (!check_open(self->handle))
        return NULL;

    int r = dictfs_scan(self->handle, &row);

    return iterator_new(r, row, read);
}

static PyObject *dictionary_iterate(struct dictionary *self)
{
    return scan(self, read_key);
}

static PyObject *dictionary_rows(struct dictionary *self, UNUSED PyObject *arguments)
{
    return scan(self, read_dict);
}

static PyObject *scan_view(PyObject *view, row_reader *read)
{
    OWNED *mapping = PyObject_GetAttrString(view, "_mapping");

    if (mapping && !Py_IS_TYPE(mapping, (PyTypeObject *)classes.dictionary))
        return PyErr_Format(PyExc_TypeError, "this is a view of no dictfs.Dictionary");
    return mapping ? scan((struct dictionary *)mapping, read) : NULL;
}

static PyObject *scan_values(PyObject *view, UNUSED PyObject *arguments)
{
    return scan_view(view, read_value);
}

static PyObject *scan_items(PyObject *view, UNUSED PyObject *arguments)
{
    return scan_view(view, read_item);
}

PyMethodDef iterate_values = {"__iter__", scan_values, METH_NOARGS, NULL};
PyMethodDef iterate_items = {"__iter__", scan_items, METH_NOARGS, NULL};

static PyObject *dictionary_keys(PyObject *self, UNUSED PyObject *arguments)
{
    return PyObject_CallFunctionObjArgs(classes.keys_view, self, NULL);
}

static PyObject *dictionary_values(PyObject *self, UNUSED PyObject *arguments)
{
    return PyObject_CallFunctionObjArgs(classes.values_view, self, NULL);
}

static PyObject *dictionary_items(PyObject *self, UNUSED PyObject *arguments)
{
    return PyObject_CallFunctionObjArgs(classes.items_view, self, NULL);
}

static PyObject *dictionary_compare(PyObject *self, PyObject *other, int operation)
{
    if (operation != Py_EQ && operation != Py_NE)
        Py_RETURN_NOTIMPLEMENTED;

    PyObject *equal = PyObject_CallMethod(classes.mapping, "__eq__", "OO", self, other);

    if (operation == Py_EQ || !equal || equal == Py_NotImplemented)
        return equal;
    Py_DECREF(equal);
    return PyBool_FromLong(equal == Py_False);
}

/* `value` is NULL if the selector takes none. */
static PyObject *select_rows(struct dictionary *self, const char *column,
                             enum dictfs_selector selector, PyObject *value)
{
    CLEANUP(part_free) struct part part = {.owner = NULL};
    dictfs_row *row = NULL;

    if ((value && part_init(&part, value) < 0) || !check_open(self->handle))
        return NULL;

    int r = dictfs_select(self->handle, column, selector, part.text.data, part.text.size, &row);

    return iterator_new(r, row, read_dict);
}

static PyObject *dictionary_by(struct dictionary *self, PyObject *arguments)
{
    const char *column;
    PyObject *value;

    if (!PyArg_ParseTuple(arguments, "sO:by", &column, &value))
        return NULL;
    return select_rows(self, column, DICTFS_EQUAL, value);
}

static PyObject *dictionary_prefix(struct dictionary *self, PyObject *arguments)
{
    const char *column;
    PyObject *text;

    if (!PyArg_ParseTuple(arguments, "sO:prefix", &column, &text))
        return NULL;
    return select_rows(self, column, DICTFS_PREFIX, text);
}

static PyObject *dictionary_sorted(struct dictionary *self, PyObject *arguments, PyObject *named)
{
    static const char *names[] = {"", "reverse", NULL};
    const char *column;
    int reverse = false;

    if (!PyArg_ParseTupleAndKeywords(arguments, named, "s|$p:sorted", (char **)names, &column,
                                     &reverse))
        return NULL;
    return select_rows(self, column, reverse ? DICTFS_DESCENDING : DICTFS_ASCENDING, NULL);
}

static PyObject *read_ancestors(dictfs_row *row)
{
    int r = dictfs_ancestors(row);
    OWNED *list = r < 0 ? NULL : PyList_New(0);

    while (list && (r = dictfs_next(row)) > 0) {
        OWNED *dict = read_dict(row);

        if (!dict || PyList_Append(list, dict) < 0)
            return NULL;
    }
    return r < 0 ? raise_failure(r) : TAKE(list);
}

static PyObject *dictionary_ancestors(struct dictionary *self, PyObject *key)
{
    return require(self, key, read_ancestors);
}

/* Python reads a method's signature from the start of its documentation. */
#define METHOD(name, function, flags, parameters, text)                                            \
    {                                                                                              \
        name, (PyCFunction)(void (*)(void))(function), flags, name "(" parameters ")\n--\n\n" text \
    }
#define WITH_KEYWORDS (METH_VARARGS | METH_KEYWORDS)

// clang-format off
static PyMethodDef methods[] = {
    METHOD("get", dictionary_get, METH_FASTCALL, "$self, key, default=None, /",
           "Return the key's value, or the default if it is missing."),
    METHOD("get_many", dictionary_get_many, WITH_KEYWORDS, "$self, keys, /, default=None",
           "Return a list of each key's value or the default, all from one version."),
    METHOD("row", dictionary_row, METH_O, "$self, key, /",
           "Return the key's row as a dict, with the key that matched."),
    METHOD("ancestors", dictionary_ancestors, METH_O, "$self, key, /",
           "Return a list of the key's row, its parent's, and so on up."),
    METHOD("keys", dictionary_keys, METH_NOARGS, "$self, /", "Return a view of the keys."),
    METHOD("values", dictionary_values, METH_NOARGS, "$self, /", "Return a view of the values."),
    METHOD("items", dictionary_items, METH_NOARGS, "$self, /", "Return a view of the pairs."),
    METHOD("rows", dictionary_rows, METH_NOARGS, "$self, /",
           "Iterate over every row of one version, in no particular order."),
    METHOD("by", dictionary_by, METH_VARARGS, "$self, column, value, /",
           "Iterate over the rows that have this value in an indexed column."),
    METHOD("prefix", dictionary_prefix, METH_VARARGS, "$self, column, text, /",
           "Iterate over the rows whose cell in an indexed column starts with the text."),
    METHOD("sorted", dictionary_sorted, WITH_KEYWORDS, "$self, column, /, *, reverse=False",
           "Iterate over every row in the order of an indexed column, nulls last."),
    METHOD("pin", dictionary_pin, METH_NOARGS, "$self, /",
           "Return a second Dictionary that stays at the current version."),
    METHOD("close", dictionary_close, METH_NOARGS, "$self, /", "Let go of the rows."),
    METHOD("__enter__", dictionary_enter, METH_NOARGS, "$self, /", ""),
    METHOD("__exit__", dictionary_close, METH_VARARGS, "$self, /, *exception", ""),
    {0},
};
// clang-format on

static PyGetSetDef attributes[] = {
    {"columns", (getter)dictionary_columns, NULL, "The names of the key's columns and the values.",
     NULL},
    {0},
};

PyType_Spec dictionary_spec = {
    .name = "dictfs.Dictionary",
    .basicsize = sizeof(struct dictionary),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots =
        (PyType_Slot[]){
            {Py_tp_doc, (char *)"A read-only Mapping that sees every commit. See dictfs.open."},
            {Py_mp_subscript, dictionary_subscript},
            {Py_mp_length, dictionary_length},
            {Py_sq_contains, dictionary_contains},
            {Py_tp_iter, dictionary_iterate},
            {Py_tp_richcompare, dictionary_compare},
            {Py_tp_methods, methods},
            {Py_tp_getset, attributes},
            {Py_tp_dealloc, dictionary_free},
            {0},
        },
};
