/* How busy other programs keep the machine. Those outside a virtual machine do not show. */
#pragma once

/* A running total of the processor time of all but this process and the children that it has waited
 * for; NaN where the system does not say. */
double im_neighbours_cpu_ns(void);

/* The share of all the machine's cores that they have kept busy since that total was taken, to a
 * hundredth; NaN if the time is too short to tell. */
double im_neighbours_load(double before_ns, double elapsed_ns);
