#include "base/units.h"

#include <math.h>
#include <stdio.h>

static im_label scaled(double value, double step, const char *const *units)
{
    im_label label = {"-"};
    if (!isfinite(value)) {
        return label;
    }
    for (; units[1] && fabs(value) >= 999.5; units++) {
        value /= step;
    }
    double size = fabs(value);
    if (size != 0 && (size < 0.1 || size >= 1e9)) {
        snprintf(label.text, sizeof label.text, "%.3g%s", value, *units);
    } else {
        int decimals = size == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3;
        snprintf(label.text, sizeof label.text, "%.*f%s", decimals, value, *units);
    }
    return label;
}

im_label im_units_number(double value)
{
    return scaled(value, 1, (const char *const[]){"", NULL});
}

im_label im_units_time(double ns)
{
    return scaled(ns, 1000, (const char *const[]){" ns", " µs", " ms", " s", NULL});
}

im_label im_units_bytes(double bytes)
{
    if (bytes >= 0 && bytes < 999.5) {
        im_label label;
        snprintf(label.text, sizeof label.text, "%.0f B", bytes);
        return label;
    }
    return scaled(bytes, 1024, (const char *const[]){" B", " kB", " MB", " GB", " TB", NULL});
}

im_label im_units_count(double count)
{
    return scaled(count, 1000, (const char *const[]){"", "k", "M", "G", NULL});
}
