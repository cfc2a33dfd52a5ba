#include "host/denormals.h"

#if defined(__x86_64__)
#include <xmmintrin.h>

bool im_denormals_seen(void)
{
    unsigned status = _mm_getcsr();
    _mm_setcsr(status & ~(unsigned)_MM_EXCEPT_DENORM);
    return status & _MM_EXCEPT_DENORM;
}
#else
#include <fenv.h>

/* Other processors flag subnormal results, though not operands. */
bool im_denormals_seen(void)
{
    bool seen = fetestexcept(FE_UNDERFLOW);
    feclearexcept(FE_UNDERFLOW);
    return seen;
}
#endif
