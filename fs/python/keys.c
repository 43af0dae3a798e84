/* Converting a key can run Python code that closes the dictionary, so handles are read after it. */
#include "fs/python/keys.h"

static int take_bytes(struct part *part, PyObject *bytes)
{
    char *data;
    Py_ssize_t size;

    part->owner = bytes;
    if (!bytes || PyBytes_AsStringAndSize(bytes, &data, &size) < 0)
        return -1;
    part->text = (struct span){data, (size_t)size};
    return 0;
}

static int take_string(struct part *part, PyObject *string)
{
    Py_ssize_t size;
    const char *data = string ? PyUnicode_AsUTF8AndSize(string, &size) : NULL;

    if (LIKELY(data)) {
        part->owner = string;
        part->text = (struct span){data, (size_t)size};
        return 0;
    }

    OWNED *escaped = string;

    if (!escaped)
        return -1;
    PyErr_Clear();
    return take_bytes(part, PyUnicode_AsEncodedString(escaped, "utf-8", "surrogateescape"));
}

/* Making a str of the number would take as long as its lookup. */
static int take_integer(struct part *part, PyObject *integer)
{
    OWNED *number = PyNumber_Index(integer);
    uint64_t left = number ? PyLong_AsUnsignedLongLong(number) : 0;
    char *end = part->digits + sizeof(part->digits), *start = end;

    if (!number)
        return -1;
    if (left == UINT64_MAX) {
        PyErr_Clear();
        return take_string(part, PyNumber_ToBase(number, 10));
    }
    do
        *--start = (char)('0' + left % 10);
    while (left /= 10);
    part->text = span_between(start, end);
    return 0;
}

/* Besides what a user would give, it takes all that iteration yields. */
int part_init(struct part *part, PyObject *object)
{
    part->text = SPAN("");
    part->owner = NULL;
    if (LIKELY(PyUnicode_CheckExact(object)))
        return take_string(part, Py_NewRef(object));
    if (PyIndex_Check(object))
        return take_integer(part, object);
    if (PyBytes_Check(object))
        return take_bytes(part, Py_NewRef(object));
    if (PyUnicode_Check(object))
        return take_string(part, Py_NewRef(object));
    if (PyFloat_Check(object))
        return take_string(part, PyObject_Str(object));
    if (PyObject_TypeCheck(object, (PyTypeObject *)classes.decimal))
        return take_string(part, PyObject_CallMethod(object, "__format__", "s", "f"));
    PyErr_Format(PyExc_TypeError, "a key is a str, bytes, a number or a tuple of those, not %R",
                 Py_TYPE(object));
    return -1;
}

void part_free(struct part *part)
{
    Py_XDECREF(part->owner);
}

static bool is_tuple(PyObject *key)
{
    return !PyUnicode_CheckExact(key) && !PyLong_CheckExact(key) && PyTuple_Check(key);
}

Py_ssize_t key_width(PyObject *key)
{
    return is_tuple(key) ? PyTuple_Size(key) : 1;
}

bool check_open(const dictfs *handle)
{
    if (UNLIKELY(!handle))
        PyErr_SetString(PyExc_ValueError, "the dictionary is closed");
    return handle;
}

static int checked(int r)
{
    if (LIKELY(r >= 0))
        return r;
    raise_failure(r);
    return -1;
}

/* The parts of some keys, in the form that dictfs_get_many takes. */
struct parts {
    struct part *parts;
    const char **texts;
    size_t *sizes;
    size_t count;
};

static void parts_free(struct parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        part_free(&parts->parts[i]);
    free(parts->parts);
}

static int parts_add(struct parts *parts, PyObject *object)
{
    size_t index = parts->count++;
    int r = part_init(&parts->parts[index], object);

    parts->texts[index] = parts->parts[index].text.data;
    parts->sizes[index] = parts->parts[index].text.size;
    return r;
}

static int parts_add_key(struct parts *parts, PyObject *key)
{
    if (!is_tuple(key))
        return parts_add(parts, key);

    /* None is the open end of a range. */
    OWNED *empty = PyBytes_FromString("");
    int r = empty ? 0 : -1;

    for (Py_ssize_t i = 0; r == 0 && i < PyTuple_Size(key); i++) {
        PyObject *item = PyTuple_GetItem(key, i);

        r = parts_add(parts, item == Py_None ? empty : item);
    }
    return r;
}

int keys_look_up(dictfs *const *handle, PyObject *const *keys, size_t count, dictfs_row **row)
{
    size_t width = (size_t)key_width(keys[0]), room = MAX(count * width, 1);
    CLEANUP(parts_free)
    struct parts parts = {
        .parts = reallocarray(NULL, room, sizeof(struct part) + sizeof(char *) + sizeof(size_t))};

    if (!parts.parts)
        return checked(-ENOMEM);
    parts.texts = (const char **)(parts.parts + room);
    parts.sizes = (size_t *)(parts.texts + room);
    for (size_t i = 0; i < count; i++)
        if (parts_add_key(&parts, keys[i]) < 0)
            return -1;
    if (!check_open(*handle))
        return -1;
    return checked(dictfs_get_many(*handle, parts.texts, parts.sizes, width, count, row));
}

int key_look_up(dictfs *const *handle, PyObject *key, dictfs_row **row)
{
    if (is_tuple(key)) {
        if (keys_look_up(handle, &key, 1, row) < 0 || checked(dictfs_next(*row)) < 0)
            return -1;
        return dictfs_found(*row);
    }

    CLEANUP(part_free) struct part part;

    if (part_init(&part, key) < 0 || !check_open(*handle))
        return -1;
    return checked(dictfs_get(*handle, part.text.data, part.text.size, row));
}
