#include "workload/kernel/outside_clock.h"

enum {
    ATTEMPTS_IN_NOISE = 3,
    ATTEMPTS_TO_CONVICT = 8,
};

double im_outside_allowance_ns(double claimed_ns, double usual_excess_ns)
{
    return 1.5 * usual_excess_ns + 30e3 + 0.01 * claimed_ns;
}

im_claim_status im_outside_judge(im_claim_record *record, im_clock_reading reading,
                                 double usual_excess_ns)
{
    double excess_ns = reading.outside_ns - reading.claimed_ns;
    record->attempts++;
    record->counted_ns = reading.claimed_ns;
    if (excess_ns < 0) {
        return IM_CLAIM_FALSE;
    }
    if (excess_ns <= im_outside_allowance_ns(reading.claimed_ns, usual_excess_ns)) {
        return IM_CLAIM_CONFIRMED;
    }
    record->counted_ns = reading.outside_ns - usual_excess_ns;
    record->unexplained +=
        excess_ns - reading.queued_ns > 4 * usual_excess_ns + 500e3 + 0.1 * reading.claimed_ns;
    if (record->unexplained == record->attempts) {
        return record->attempts < ATTEMPTS_TO_CONVICT ? IM_CLAIM_DOUBTFUL : IM_CLAIM_FALSE;
    }
    return record->attempts < ATTEMPTS_IN_NOISE ? IM_CLAIM_DOUBTFUL : IM_CLAIM_REPLACED;
}
