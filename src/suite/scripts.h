/* The shell scripts that do a suite's work at a site. Each site but this machine keeps the files
 * that it was sent in a store, under their hashes. The caller frees each text. */
#pragma once

#include "suite/suite.h"

/* Starts a line of a script's output. What comes before it is a login's chatter. */
#define IM_ANSWER_MARK "infermeter-answer "

/* The command that gives a shell at the site, for host/shell.h. */
char *im_script_shell(const im_site *site);
/* After the mark it prints the store's path. Then comes a line for each hash in the store, and the
 * line "program" if the site needs ours. */
char *im_script_probe(const im_site *site);
/* For a shell of this machine. Stores the files that the folder links to by their hashes. */
char *im_script_send(const im_site *site, const char *folder);
/* After the mark it prints the run's exit code, and from the next line on its result. But for a
 * batch job, it interrupts the run when its input closes. `program` is what im_files_of_program
 * gave, or NULL; `scratch` is a folder of this machine. */
char *im_script_run(const im_task *task, const json_t *program, const char *scratch);

/* The text after the mark, or NULL. */
const char *im_script_answer(const char *output);
/* Adds the format, in which each @ stands for the next of the texts, quoted as one word. */
void im_script_add(im_buffer *script, const char *format, const char *const *texts);
