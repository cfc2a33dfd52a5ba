/* Every option once, with the commands that take it. */
#pragma once

#include "cli/command.h"

typedef struct {
    const char *title; /* of its set */
    const im_option *option;
    im_buffer commands; /* as in "run, inspect" */
} im_catalogue_entry;

/* Entries with one title are neighbours. */
typedef struct {
    im_catalogue_entry *entries;
    size_t count;
} im_catalogue;

im_catalogue im_catalogue_of_all(void);
im_catalogue im_catalogue_of(const im_command *command);
void im_catalogue_free(im_catalogue *catalogue);
