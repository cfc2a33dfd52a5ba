#include "report/csv/field.h"

#include "base/str.h"

#include <math.h>
#include <string.h>

void im_csv_text(im_buffer *out, const char *text)
{
    im_buffer printable = {0};
    im_str_add_printable_lines(&printable, text ? text : "", "");
    text = im_buffer_text(&printable);
    char lead = text[strspn(text, " ")];
    bool formula = lead && strchr("=+-@\n", lead);
    /* Semicolons separate fields in some locales. */
    bool quoted = formula || strpbrk(text, ",;\"\n");
    im_buffer_puts(out, formula ? "\"'" : quoted ? "\"" : "");
    for (; *text; text++) {
        im_buffer_add(out, "\"", *text == '"');
        im_buffer_putc(out, *text);
    }
    im_buffer_puts(out, quoted ? "\"," : ",");
    im_buffer_free(&printable);
}

void im_csv_number(im_buffer *out, double value)
{
    if (isfinite(value)) {
        im_buffer_printf(out, "%.15g", value);
    }
    im_buffer_putc(out, ',');
}

void im_csv_end_row(im_buffer *out)
{
    out->data[out->size - 1] = '\n';
}
