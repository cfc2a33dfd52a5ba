/* What a public function that can fail does on the way in and out. */
#pragma once

#include "base/error.h"

#include <infermeter/infermeter.h>
#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* Puts this thread in the C locale, which all the code below assumes, and returns its own. */
locale_t im_api_enter(void);
/* Gives the thread its locale back, and returns what im_api_finish does. */
bool im_api_leave(locale_t callers, bool ok, const im_error *err, infermeter_error **error);
/* Returns `ok`, and hands the message to the caller if that is false. */
bool im_api_finish(bool ok, const im_error *err, infermeter_error **error);

/* Refuses an argument that is NULL. */
#define im_api_given(argument, err)                                                                \
    ((argument) != NULL || im_fail(err, "%s: %s is NULL; pass a valid one", __func__, #argument))
