/* Quantities as people read them: three significant digits and a fitting unit. */
#pragma once

/* Returned by value, so that im_units_time(t).text can stand among printf's arguments. */
typedef struct {
    char text[40];
} im_label;

im_label im_units_number(double value);
im_label im_units_time(double ns);
/* Powers of 1024, written kB, MB and GB. */
im_label im_units_bytes(double bytes);
/* Powers of 1000: 12.3k, 4.56M. */
im_label im_units_count(double count);
