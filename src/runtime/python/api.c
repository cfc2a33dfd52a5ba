#include "runtime/python/api.h"

#include <dlfcn.h>
#include <string.h>

#define FIND(function) find(#function, (void *)&py->function, err)

static bool find(const char *name, void *function, im_error *err)
{
    void *address = dlsym(RTLD_DEFAULT, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address
        || im_fail(err, "this interpreter lacks %s; name CPython 3.9 or later with --python", name);
}

bool im_py_open(im_py *py, im_error *err)
{
    bool ok = FIND(PyImport_ImportModule) && FIND(PyObject_CallMethod) && FIND(PyObject_Call)
           && FIND(Py_BuildValue) && FIND(PyArg_Parse) && FIND(PyTuple_New) && FIND(PyTuple_Size)
           && FIND(PyTuple_GetItem) && FIND(PyTuple_SetItem) && FIND(PyMemoryView_FromMemory)
           && FIND(PyErr_Fetch) && FIND(PyErr_NormalizeException) && FIND(PyErr_Clear)
           && FIND(PyObject_Type) && FIND(Py_DecRef);
    if (!ok) {
        return false;
    }
    py->none = py->Py_BuildValue("");
    py->bridge = py->PyImport_ImportModule("infermeter_host.bridge");
    return py->bridge || im_fail(err, "the Python host is incomplete; reinstall infermeter");
}

void im_py_explain(const im_py *py, im_error *err)
{
    im_py_object *type = NULL;
    im_py_object *value = NULL;
    im_py_object *frames = NULL;
    py->PyErr_Fetch(&type, &value, &frames);
    py->PyErr_NormalizeException(&type, &value, &frames);
    im_py_object *message =
        py->PyObject_CallMethod(py->bridge, "explain", "OO", value, frames ? frames : py->none);
    const char *text = NULL;
    if (!message || !py->PyArg_Parse(message, "s", &text)) {
        text = "Python raised an exception that cannot be printed";
        py->PyErr_Clear();
    }
    im_error_write(err, "%s", text);
    py->Py_DecRef(message);
    py->Py_DecRef(frames);
    py->Py_DecRef(value);
    py->Py_DecRef(type);
}
