/* Makes NEON subtract where it should add. Tests that still pass are not running that code. */
#pragma once

#include <arm_neon.h>

#define vaddq_f32 vsubq_f32
#define vfmaq_f32 vfmsq_f32
