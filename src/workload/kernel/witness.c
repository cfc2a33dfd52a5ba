#include "workload/kernel/witness.h"

enum {
    ATTEMPTS_IN_NOISE = 3,
    ATTEMPTS_TO_CONVICT = 8,
};

double im_witness_allowance_ns(double claimed_ns, double usual_excess_ns)
{
    return 1.5 * usual_excess_ns + 30e3 + 0.01 * claimed_ns;
}

im_ruling im_witness_hear(im_hearing *hearing, im_sighting sighting, double usual_excess_ns)
{
    double excess_ns = sighting.outside_ns - sighting.claimed_ns;
    hearing->attempts++;
    hearing->counted_ns = sighting.claimed_ns;
    if (excess_ns < 0) {
        return IM_CLAIM_FALSE;
    }
    if (excess_ns <= im_witness_allowance_ns(sighting.claimed_ns, usual_excess_ns)) {
        return IM_CLAIM_CONFIRMED;
    }
    hearing->counted_ns = sighting.outside_ns - usual_excess_ns;
    hearing->unexplained +=
        excess_ns - sighting.queued_ns > 4 * usual_excess_ns + 500e3 + 0.1 * sighting.claimed_ns;
    if (hearing->unexplained == hearing->attempts) {
        return hearing->attempts < ATTEMPTS_TO_CONVICT ? IM_CLAIM_DOUBTFUL : IM_CLAIM_FALSE;
    }
    return hearing->attempts < ATTEMPTS_IN_NOISE ? IM_CLAIM_DOUBTFUL : IM_CLAIM_REPLACED;
}
