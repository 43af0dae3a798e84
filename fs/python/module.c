#include "fs/python/module.h"

#include "fs/python/dictionary.h"
#include "fs/python/iterator.h"

struct classes classes;

static PyObject *latest_message(void)
{
    return PyUnicode_DecodeFSDefault(dictfs_error());
}

PyObject *raise_os_error(int code)
{
    OWNED *arguments = Py_BuildValue("iN", -code, latest_message());

    if (arguments)
        PyErr_SetObject(PyExc_OSError, arguments);
    return NULL;
}

PyObject *raise_failure(int code)
{
    if (code == -ENOMEM)
        return PyErr_NoMemory();
    if (code != -EINVAL)
        return raise_os_error(code);

    OWNED *message = latest_message();

    if (message)
        PyErr_SetObject(PyExc_ValueError, message);
    return NULL;
}

void free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);

    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *module_open(UNUSED PyObject *module, PyObject *path)
{
    OWNED *bytes = NULL;
    dictfs *handle;

    if (!PyUnicode_FSConverter(path, &bytes))
        return NULL;

    const char *name = PyBytes_AsString(bytes);
    PyThreadState *thread = PyEval_SaveThread();
    int r = dictfs_open(name, &handle);

    PyEval_RestoreThread(thread);
    return r < 0 ? raise_os_error(r) : dictionary_wrap(handle);
}

static PyObject *import_from(const char *module_name, const char *name)
{
    OWNED *module = PyImport_ImportModule(module_name);

    return module ? PyObject_GetAttrString(module, name) : NULL;
}

/* A subclass of one of Mapping's views, with another __iter__. */
static PyObject *derive_view(const char *name, PyMethodDef *iterate)
{
    OWNED *view = PyObject_CallFunction((PyObject *)&PyType_Type, "s(N){sss()}", name,
                                        import_from("collections.abc", name), "__module__",
                                        "dictfs", "__slots__");
    OWNED *method = view ? PyDescr_NewMethod((PyTypeObject *)view, iterate) : NULL;

    return method && PyObject_SetAttrString(view, "__iter__", method) == 0 ? TAKE(view) : NULL;
}

static bool make_classes(void)
{
    return (classes.mapping = import_from("collections.abc", "Mapping")) &&
           (classes.decimal = import_from("decimal", "Decimal")) &&
           (classes.keys_view = import_from("collections.abc", "KeysView")) &&
           (classes.values_view = derive_view("ValuesView", &iterate_values)) &&
           (classes.items_view = derive_view("ItemsView", &iterate_items)) &&
           (classes.iterator = PyType_FromSpec(&iterator_spec)) &&
           (classes.dictionary = PyType_FromSpec(&dictionary_spec));
}

static PyMethodDef functions[] = {
    {"open", module_open, METH_O,
     "open(path, /)\n--\n\nOpen a dictionary's folder in a mount, or a snapshot file."},
    {0},
};

static struct PyModuleDef definition = {
    PyModuleDef_HEAD_INIT,
    .m_name = "dictfs",
    .m_doc = "Lookups in dictfs dictionaries and snapshots, straight from their memory.",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit_dictfs(void);

PyMODINIT_FUNC PyInit_dictfs(void)
{
    OWNED *module = make_classes() ? PyModule_Create(&definition) : NULL;

    if (!module || PyModule_AddObjectRef(module, "Dictionary", classes.dictionary) < 0 ||
        PyModule_AddStringConstant(module, "__version__", DICTFS_VERSION) < 0)
        return NULL;

    OWNED *registered = PyObject_CallMethod(classes.mapping, "register", "O", classes.dictionary);

    return registered ? TAKE(module) : NULL;
}
