/* A command, as help, the manual and the parser know it. */
#pragma once

#include "spec/spec.h"

typedef struct {
    const char *words; /* those after the program's name */
    const char *purpose;
} im_example;

typedef struct {
    const char *name;
    const char *operands;
    const char *summary;
    const im_example *examples;               /* up to one with no words */
    void (*add_options)(im_options *options); /* may be NULL */
} im_command;
