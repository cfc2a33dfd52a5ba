/* Is a matrix summed faster by rows than by columns? Usage: compare [SETTING VALUE]... */
#include <infermeter/infermeter.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SIDE = 1024
};

typedef struct {
    unsigned *cells;
    unsigned sum; /* stored, so that the compiler keeps the work */
} matrix;

static int fill(void *context)
{
    matrix *m = context;
    m->cells = malloc(sizeof *m->cells * SIDE * SIDE);
    for (unsigned i = 0; m->cells && i < SIDE * SIDE; i++) {
        m->cells[i] = i;
    }
    return m->cells ? 0 : 1;
}

static int add_up(matrix *m, size_t outer_step, size_t inner_step)
{
    unsigned sum = 0;
    for (size_t i = 0; i < SIDE; i++) {
        for (size_t j = 0; j < SIDE; j++) {
            sum += m->cells[i * outer_step + j * inner_step];
        }
    }
    m->sum = sum;
    return 0;
}

static int by_columns(void *context)
{
    return add_up(context, 1, SIDE);
}

static int by_rows(void *context)
{
    return add_up(context, SIDE, 1);
}

int main(int argc, char **argv)
{
    matrix m = {0};
    infermeter_error *error = NULL;
    infermeter_comparison *comparison = infermeter_comparison_create();
    bool ok = infermeter_comparison_add(comparison, "columns", fill, by_columns, &m, &error)
           && infermeter_comparison_add(comparison, "rows", fill, by_rows, &m, &error);
    for (int i = 1; ok && i < argc; i += 2) {
        ok = infermeter_comparison_set(comparison, argv[i], argv[i + 1], &error);
    }
    infermeter_result *result = ok ? infermeter_comparison_run(comparison, &error) : NULL;
    if (result) {
        fputs(infermeter_result_text(result), stdout);
    } else {
        fprintf(stderr, "%s\n", infermeter_error_message(error));
    }
    ok = infermeter_result_verdict(result, 1) != INFERMETER_VERDICT_NONE;
    infermeter_result_free(result);
    infermeter_comparison_free(comparison);
    infermeter_error_free(error);
    return ok ? 0 : 1;
}
