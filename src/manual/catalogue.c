#include "manual/catalogue.h"

#include "base/str.h"

#include <string.h>

static im_catalogue_entry *entry_for(im_catalogue *catalogue, const char *title,
                                     const im_option *option)
{
    size_t place = catalogue->count;
    for (size_t i = 0; i < catalogue->count; i++) {
        if (catalogue->entries[i].option == option) {
            return &catalogue->entries[i];
        }
        place = im_str_equal(catalogue->entries[i].title, title) ? i + 1 : place;
    }
    (void)IM_PUSH(catalogue->entries, catalogue->count);
    im_catalogue_entry *entry = &catalogue->entries[place];
    memmove(entry + 1, entry, (catalogue->count - 1 - place) * sizeof *entry);
    *entry = (im_catalogue_entry){.title = title, .option = option};
    return entry;
}

static void add_command(im_catalogue *catalogue, const im_command *command)
{
    const im_options options = im_command_options(command);
    for (size_t i = 0; i < options.count; i++) {
        for (const im_option *option = options.sets[i]->options; option->name; option++) {
            im_catalogue_entry *entry = entry_for(catalogue, options.sets[i]->title, option);
            im_buffer_separate(&entry->commands, ", ");
            im_buffer_puts(&entry->commands, command->name);
        }
    }
}

im_catalogue im_catalogue_of(const im_command *command)
{
    im_catalogue catalogue = {0};
    add_command(&catalogue, command);
    return catalogue;
}

im_catalogue im_catalogue_of_all(void)
{
    im_catalogue catalogue = {0};
    for (size_t i = 0; im_command_at(i); i++) {
        add_command(&catalogue, im_command_at(i));
    }
    return catalogue;
}

void im_catalogue_free(im_catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->count; i++) {
        im_buffer_free(&catalogue->entries[i].commands);
    }
    free(catalogue->entries);
    *catalogue = (im_catalogue){0};
}
