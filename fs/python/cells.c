#include "fs/python/cells.h"

/* Bytes that are not UTF-8 come back as they were when the str is used as a key. */
static PyObject *decode(struct span text)
{
    return PyUnicode_DecodeUTF8(text.data, (Py_ssize_t)text.size, "surrogateescape");
}

static PyObject *read_cell(dictfs_row *row, int column)
{
    int type = dictfs_type(row, column), r = type;
    struct span text;
    uint64_t natural;
    double real;

    if (type == DICTFS_NULL)
        Py_RETURN_NONE;
    if (type == DICTFS_FLOAT) {
        r = dictfs_double(row, column, &real);
        return r < 0 ? raise_failure(r) : PyFloat_FromDouble(real);
    }
    if (type == DICTFS_INTEGER && dictfs_uint64(row, column, &natural) > 0)
        return PyLong_FromUnsignedLongLong(natural);
    if (r < 0 || (r = dictfs_text(row, column, &text.data, &text.size)) < 0)
        return raise_failure(r);
    if (type == DICTFS_INTEGER)
        return PyLong_FromString(text.data, NULL, 10);
    if (type == DICTFS_DECIMAL)
        return PyObject_CallFunction(classes.decimal, "s", text.data);
    return decode(text);
}

static PyObject *read_name(dictfs_row *row, int column)
{
    return decode(span_of(dictfs_column_name(row, column)));
}

static PyObject *read_tuple(dictfs_row *row, int first, int end,
                            PyObject *(*read)(dictfs_row *row, int column))
{
    OWNED *tuple = PyTuple_New(end - first);

    for (int column = first; tuple && column < end; column++) {
        PyObject *item = read(row, column);

        if (!item || PyTuple_SetItem(tuple, column - first, item) < 0)
            return NULL;
    }
    return TAKE(tuple);
}

static PyObject *read_cells(dictfs_row *row, int first, int end)
{
    return end - first == 1 ? read_cell(row, first) : read_tuple(row, first, end, read_cell);
}

PyObject *read_key(dictfs_row *row)
{
    return read_cells(row, 0, dictfs_key_columns(row));
}

PyObject *read_value(dictfs_row *row)
{
    int first = dictfs_key_columns(row), end = dictfs_columns(row);

    return first == end ? Py_NewRef(Py_True) : read_cells(row, first, end);
}

PyObject *read_item(dictfs_row *row)
{
    OWNED *key = read_key(row);
    OWNED *value = key ? read_value(row) : NULL;

    return value ? PyTuple_Pack(2, key, value) : NULL;
}

PyObject *read_dict(dictfs_row *row)
{
    OWNED *dict = PyDict_New();

    for (int column = 0; dict && column < dictfs_columns(row); column++) {
        OWNED *name = read_name(row, column);
        OWNED *cell = name ? read_cell(row, column) : NULL;

        if (!cell || PyDict_SetItem(dict, name, cell) < 0)
            return NULL;
    }
    return TAKE(dict);
}

PyObject *read_names(dictfs_row *row)
{
    return read_tuple(row, 0, dictfs_columns(row), read_name);
}
