/* The command-line reference: one text, as a manual page and as Markdown. */
#include "base/str.h"
#include "cli/help.h"
#include "manual/catalogue.h"
#include "manual/manual.h"

#include <ctype.h>
#include <string.h>

/* Each is a template, in which $1, $2 and $3 stand for text. */
typedef struct {
    const char *head;
    const char *section;
    const char *paragraph;
    const char *command; /* name, usage, summary */
    const char *example; /* words, purpose */
    const char *options; /* title */
    const char *takers;  /* the commands that take the options after it */
    const char *terms;   /* the headings of two columns */
    const char *term;
    const char *foot;
    const char *special; /* characters that need a backslash before them */
} markup;

static const markup roff = {
    ".TH INFERMETER 1 \"\" \"infermeter " IM_VERSION "\"\n.nh\n.ad l\n"
    ".SH NAME\ninfermeter \\- time and compare ML inference\n"
    ".SH SYNOPSIS\n\\fBinfermeter\\fR [\\fICOMMAND\\fR] [\\fITARGET\\fR...] [\\fIOPTION\\fR...]\n"
    ".SH DESCRIPTION\n",
    ".SH \"$U\"\n",
    ".PP\n$1\n",
    ".SS $1\n.B $2\n.br\n$3\n",
    ".TP\ninfermeter $1\n$2\n",
    ".SS $1\n",
    ".PP\nFor $1:\n",
    "",
    ".TP\n\\fB$1\\fR\n\\&$2\n",
    ".SH \"SEE ALSO\"\nThe full manual is in \\fIshare/doc/infermeter\\fR of this installation.\n",
    "-",
};

static const markup markdown = {
    "<!-- Written from the option table by `make reference`. -->\n# Command line\n",
    "\n## $1\n",
    "\n$1\n",
    "\n### $1\n\n`$2`: $3.\n\n| Example | Purpose |\n|---|---|\n",
    "| `infermeter $1` | $2 |\n",
    "\n### $1\n",
    "\n| For $1 | Meaning |\n|---|---|\n",
    "\n| $1 | $2 |\n|---|---|\n",
    "| `$1` | $2 |\n",
    "",
    "|",
};

static const char introduction[] =
    "infermeter times and compares ONNX and PyTorch models, tokenizers, pipelines and kernels. "
    "With "
    "no command it does run. An option's value follows a space or an equals sign, and the words "
    "after a lone -- are targets. Every command takes --help and --version.";

static const char *const values[][2] = {
    {"LIST", "values with commas between them; for integers also 1-4, or 16-512x2 for doublings"},
    {"DURATION", "a number with ns, us, ms, s, min or h"},
    {"PCT", "a percentage, with or without its sign"},
    {"SHAPE", "sizes with x or commas between them"},
    {"SIZE", "bytes, or a number with kB, MB or GB, in powers of 1024"},
};

static const char *const variables[][2] = {
    {"NO_COLOR", "turns colour off"},
    {"TMPDIR", "holds scratch files, and a result that could not be exported"},
    {"VIRTUAL_ENV, CONDA_PREFIX", "the active Python environment"},
    {"XDG_CACHE_HOME", "holds exported models and the shims for llama.cpp, under infermeter/"},
    {"HF_HOME, HF_HUB_CACHE, HF_TOKEN, HF_ENDPOINT, HF_HUB_OFFLINE",
     "as for the Hugging Face client"},
    {"SSL_CERT_FILE, SSL_CERT_DIR", "the certificate authorities that downloads trust"},
    {"TIKTOKEN_CACHE_DIR", "holds the rank files, as for tiktoken"},
    {"CC, CFLAGS, NVCC, NVCCFLAGS", "compile kernels; CC also compiles those shims"},
};

typedef struct {
    im_buffer *out;
    const markup *markup;
} page;

/* $U is the first text in capitals. */
static void add(const page *p, const char *template, const char *const texts[3])
{
    for (const char *at = template; *at; at++) {
        if (*at != '$') {
            im_buffer_putc(p->out, *at);
            continue;
        }
        bool capitals = *++at == 'U';
        for (const char *c = texts[capitals ? 0 : *at - '1']; c && *c; c++) {
            im_buffer_puts(p->out, strchr(p->markup->special, *c) ? "\\" : "");
            im_buffer_putc(p->out, (char)(capitals ? toupper((unsigned char)*c) : *c));
        }
    }
}

#define ADD(p, part, ...) add(p, (p)->markup->part, (const char *const[3]){__VA_ARGS__})

static void add_commands(const page *p)
{
    ADD(p, section, "Commands");
    for (size_t i = 0; im_command_at(i); i++) {
        const im_command *command = im_command_at(i);
        char *usage = im_help_usage(command);
        ADD(p, command, command->name, usage, command->summary);
        for (const im_example *example = command->examples; example->words; example++) {
            ADD(p, example, example->words, example->purpose);
        }
        free(usage);
    }
}

static void add_options(const page *p)
{
    im_catalogue catalogue = im_catalogue_of_all();
    ADD(p, section, "Options");
    for (size_t i = 0; i < catalogue.count; i++) {
        const im_catalogue_entry *entry = &catalogue.entries[i];
        bool is_first = i == 0 || !im_str_equal(entry[-1].title, entry->title);
        if (is_first) {
            ADD(p, options, entry->title);
        }
        if (is_first || !im_str_equal(entry[-1].commands.data, entry->commands.data)) {
            ADD(p, takers, entry->commands.data);
        }
        char *spelling = im_help_spelling(entry->option);
        char *meaning = im_help_meaning(entry->option);
        ADD(p, term, spelling, meaning);
        free(meaning);
        free(spelling);
    }
    im_catalogue_free(&catalogue);
}

static void add_terms(const page *p, const char *title, const char *kind,
                      const char *const terms[][2], size_t count)
{
    ADD(p, section, title);
    ADD(p, terms, kind, "Meaning");
    for (size_t i = 0; i < count; i++) {
        ADD(p, term, terms[i][0], terms[i][1]);
    }
}

static void add_reference(const page *p)
{
    im_buffer_puts(p->out, p->markup->head);
    ADD(p, paragraph, introduction);
    add_commands(p);
    add_options(p);
    add_terms(p, "Values", "Value", values, IM_COUNT(values));
    add_terms(p, "Environment", "Variable", variables, IM_COUNT(variables));
    add_terms(p, "Exit status", "Code", NULL, 0);
    for (const im_exit_row *row = im_exit_rows; row->meaning; row++) {
        char *code = im_str_format("%d", (int)row->code);
        ADD(p, term, code, row->meaning);
        free(code);
    }
    im_buffer_puts(p->out, p->markup->foot);
}

void im_manual_roff(im_buffer *out)
{
    add_reference(&(page){out, &roff});
}

void im_manual_markdown(im_buffer *out)
{
    add_reference(&(page){out, &markdown});
}
