/* Makes NEON add and subtract the wrong way round. Tests that still pass are not running that code.
 */
#pragma once

#include <arm_neon.h>

#define vaddq_f32 vsubq_f32
#define vsubq_u8 vaddq_u8
#define vfmaq_f32 vfmsq_f32
