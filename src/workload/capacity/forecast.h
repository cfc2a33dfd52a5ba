/* Simulates a setting's queue with the times that its calls were measured to take. */
#pragma once

#include "measure/serving/crew.h"
#include "workload/capacity/arrivals.h"
#include "workload/capacity/goal.h"

typedef struct {
    im_layout layout;
    size_t batch_size;
    int64_t batch_wait_ns;
    /* The sizes that its batches are padded to, and the times of each, which it borrows. */
    size_t sizes[IM_MOST_BATCH_SHAPES];
    im_times calls[IM_MOST_BATCH_SHAPES];
    size_t size_count;
    double peak_bytes;
    /* Its capacity: by simulation alone, and by a short trial under real load. NaN if unknown. */
    double predicted, tried;
} im_setting;

/* The same setting with the trial's calls, of each size that it has enough of. */
im_setting im_setting_as_in(const im_setting *setting, const im_trial *trial);
/* Requests a second with every instance busy and every batch full. */
double im_setting_saturation(const im_setting *setting);
/* So low a rate that no request waits for another. */
double im_setting_trickle(const im_setting *setting);

/* The response times. The caller frees them. */
im_times im_forecast(const im_setting *setting, const im_load *load);
double im_forecast_strain(const im_setting *setting, const im_load *load, const im_goal *goal);
/* The highest rate of these arrivals at which the strain is within `most`, short of saturation; 0
 * if not even a trickle is. */
double im_forecast_rate(const im_setting *setting, const im_load *load, const im_goal *goal,
                        double most);
/* Of several draws like the load, takes the one whose mean and p99 response are nearest to those of
 * all together. One draw of a few thousand requests can be far calmer or rougher than the long run.
 */
void im_forecast_make_typical(const im_setting *setting, const im_arrivals *arrivals,
                              im_load *load);
