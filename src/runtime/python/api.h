/* The part of CPython's stable ABI that we use, found in the interpreter that loaded the worker.
 * One build therefore serves every version, and needs none of their headers. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum {
    IM_PY_WRITABLE = 0x200 /* PyBUF_WRITE */
};

typedef struct im_py_object im_py_object;

typedef struct {
    im_py_object *(*PyImport_ImportModule)(const char *name);
    im_py_object *(*PyObject_CallMethod)(im_py_object *, const char *name, const char *format, ...);
    im_py_object *(*PyObject_Call)(im_py_object *, im_py_object *arguments, im_py_object *keywords);
    im_py_object *(*PyObject_Type)(im_py_object *);
    im_py_object *(*Py_BuildValue)(const char *format, ...);
    int (*PyArg_Parse)(im_py_object *, const char *format, ...);
    im_py_object *(*PyTuple_New)(ssize_t size);
    ssize_t (*PyTuple_Size)(im_py_object *);
    im_py_object *(*PyTuple_GetItem)(im_py_object *, ssize_t index);
    int (*PyTuple_SetItem)(im_py_object *, ssize_t index, im_py_object *stolen);
    im_py_object *(*PyMemoryView_FromMemory)(char *data, ssize_t size, int flags);
    void (*PyErr_Fetch)(im_py_object **type, im_py_object **value, im_py_object **frames);
    void (*PyErr_NormalizeException)(im_py_object **, im_py_object **, im_py_object **);
    void (*PyErr_Clear)(void);
    void (*Py_DecRef)(im_py_object *or_null);

    im_py_object *bridge; /* python/infermeter_host/bridge.py */
    im_py_object *none;
} im_py;

bool im_py_open(im_py *py, im_error *err);

/* Turns the pending exception into a message. */
void im_py_explain(const im_py *py, im_error *err);

static inline bool im_py_ok(const im_py *py, bool succeeded, im_error *err)
{
    if (!succeeded) {
        im_py_explain(py, err);
    }
    return succeeded;
}
