#include "suite/scripts.h"

#include "base/str.h"
#include "host/platform.h"
#include "suite/files.h"

#include <string.h>
#include <sys/utsname.h>

#define OPEN_STORE                                                                                 \
    "umask 077; store=${XDG_CACHE_HOME:-$HOME/.cache}/infermeter; "                                \
    "mkdir -p \"$store/files\" || exit; "

#define CLEAN_UP "clean() { cd /; rm -rf \"$work\"; }; trap clean EXIT; "

/* It passes through a login shell of any family, so it has no quote, backslash or newline. A file
 * enters the store only if it is whole, and has not changed since it was hashed. */
static const char RECEIVE[] =
    OPEN_STORE "work=$(mktemp -d \"$store/new.XXXXXX\") || exit; " CLEAN_UP
               "trap exit HUP PIPE TERM; cd \"$work\" && tar -xof - || exit; "
               "sum=sha256sum; command -v $sum >/dev/null || sum=\"shasum -a 256\"; "
               "for f in *; do echo \"$f  $f\"; done | $sum -c - >/dev/null || exit; "
               "for f in *; do chmod 500 \"$f\" && mv -f \"$f\" ../files/ || exit; done";

/* A hard link, since runtimes refuse weights behind a symbolic one. */
static const char PUT[] = "put() { mkdir -p \"${2%/*}\" && { [ -e \"$2\" ] || "
                          "ln \"$store/files/$1\" \"$2\" 2>/dev/null || "
                          "cp \"$store/files/$1\" \"$2\"; } || exit; }\n";

void im_script_add(im_buffer *script, const char *format, const char *const *texts)
{
    for (; *format; format++) {
        if (*format == '@') {
            im_str_add_shell_word(script, *texts++);
        } else {
            im_buffer_putc(script, *format);
        }
    }
}

const char *im_script_answer(const char *output)
{
    const char *mark = strstr(output, IM_ANSWER_MARK);
    return mark ? mark + strlen(IM_ANSWER_MARK) : NULL;
}

/* Nobody is there to type a password, and a host that has gone silent must not be waited for. */
static void add_ssh(im_buffer *script, const im_site *site)
{
    im_script_add(script,
                  "ssh -T -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=15 -- @ ",
                  (const char *[]){site->name});
}

char *im_script_shell(const im_site *site)
{
    im_buffer command = {0};
    if (site->kind == IM_SITE_SSH) {
        add_ssh(&command, site);
    }
    im_buffer_puts(&command, "sh");
    return im_buffer_take(&command);
}

/* Sets $program, or leaves it empty if ours is to be used. A cluster's nodes may see our file. */
static void choose_program(im_buffer *script, const im_site *site)
{
    struct utsname kernel = {0};
    uname(&kernel);
    char *own = site->kind == IM_SITE_SLURM ? im_platform_executable() : NULL;
    char *platform = im_str_format("%s %s", kernel.sysname, kernel.machine);
    im_script_add(
        script,
        "for program in @ infermeter ''; do\n"
        "  [ \"$(\"$program\" --version 2>/dev/null </dev/null)\" = @ ] && break\n"
        "done\n"
        "[ -n \"$program\" ] || [ \"$(uname -sm)\" = @ ] || program=$(command -v infermeter) || {\n"
        "  echo \"it is $(uname -sm), so this program cannot be sent; install infermeter on the\" "
        "\"PATH there\" >&2; exit 1; }\n",
        (const char *[]){own ? own : "", "infermeter " IM_VERSION, platform});
    free(platform);
    free(own);
}

char *im_script_probe(const im_site *site)
{
    im_buffer script = {0};
    im_buffer_puts(&script, OPEN_STORE "\n");
    if (site->kind == IM_SITE_SSH) {
        choose_program(&script, site);
    } else {
        im_buffer_puts(&script, "program=; command -v sbatch >/dev/null || { echo \"sbatch is not "
                                "on the PATH; run this on a login node\" >&2; exit 1; }\n");
    }
    im_buffer_puts(&script, "printf '" IM_ANSWER_MARK "%s\\n' \"$store\"\n"
                            "[ -n \"$program\" ] || echo program\n"
                            "ls \"$store/files\"");
    return im_buffer_take(&script);
}

char *im_script_send(const im_site *site, const char *folder)
{
    im_buffer script = {0};
    im_buffer receive = {0};
    im_script_add(&script, "tar -chf - -C @ . | ", &folder);
    im_script_add(&receive, "sh -c @", (const char *[]){RECEIVE});
    if (site->kind == IM_SITE_SSH) {
        add_ssh(&script, site);
        im_str_add_shell_word(&script, receive.data);
    } else {
        im_buffer_puts(&script, receive.data);
    }
    im_buffer_free(&receive);
    return im_buffer_take(&script);
}

static void put_files(im_buffer *script, const json_t *files)
{
    const char *path = NULL;
    json_t *hash = NULL;
    json_object_foreach ((json_t *)files, path, hash) {
        char *place = im_str_format("./%s%s", *path == '/' ? IM_FAR_ROOT : "", path);
        im_script_add(script, "put @ @\n", (const char *[]){json_string_value(hash), place});
        free(place);
    }
}

/* How far a path can lead above the working folder. */
static size_t most_steps_up(const json_t *files)
{
    size_t most = 0;
    for (void *at = json_object_iter((json_t *)files); at;
         at = json_object_iter_next((json_t *)files, at)) {
        size_t steps = 0;
        for (const char *c = json_object_iter_key(at); (c = strstr(c, "../")); c += 3) {
            steps++;
        }
        most = IM_MAX(most, steps);
    }
    return most;
}

/* Lays the run's files out as they lie here, so that its words and its cases' ids are the same. */
static void furnish(im_buffer *script, const im_task *task, const json_t *program)
{
    im_buffer_puts(script, PUT);
    choose_program(script, task->site);
    im_buffer_puts(script, "cd \"$work\" || exit\n"
                           "if [ -z \"$program\" ]; then program=$work/bin/infermeter\n");
    put_files(script, program);
    im_buffer_puts(script, "fi\nhere=here");
    for (size_t i = most_steps_up(task->run->files); i; i--) {
        im_buffer_puts(script, "/" IM_FAR_ROOT);
    }
    im_buffer_puts(script, "\nmkdir -p $here && cd $here || exit\n");
    put_files(script, task->run->files);
}

static void add_command(im_buffer *script, const json_t *words)
{
    im_buffer_puts(script, "\"$program\"");
    for (size_t i = 0; i < json_array_size(words); i++) {
        im_script_add(script, i ? " @" : " @ --export-json \"$work/result.json\"",
                      (const char *[]){json_string_value(json_array_get(words, i))});
    }
    im_buffer_puts(script, " </dev/null >/dev/null &\nrun=$!\n");
}

char *im_script_run(const im_task *task, const json_t *program, const char *scratch)
{
    bool local = task->site->kind == IM_SITE_LOCAL;
    char *own = im_platform_executable();
    im_buffer script = {0};
    im_script_add(&script, local ? "store=@ program=@\n" : OPEN_STORE "\n",
                  (const char *[]){scratch, own});
    im_buffer_puts(&script, "run= work=$(mktemp -d \"$store/run.XXXXXX\") || exit; " CLEAN_UP
                            "trap 'kill $run 2>/dev/null; wait $run; exit 1' HUP PIPE TERM\n");
    if (!local) {
        furnish(&script, task, program);
    }
    add_command(&script, local ? task->run->words : task->run->far_words);
    im_buffer_puts(&script, task->site->kind == IM_SITE_SLURM
                                ? "wait $run; code=$?\n"
                                : "exec 3<&0; { read -r line; kill $run; } <&3 >/dev/null 2>&1 &\n"
                                  "watch=$!; wait $run; code=$?; kill $watch 2>/dev/null\n");
    im_buffer_puts(&script, "run=; echo \"" IM_ANSWER_MARK "$code\"\n"
                            "cat \"$work/result.json\" 2>/dev/null");
    free(own);
    return im_buffer_take(&script);
}
