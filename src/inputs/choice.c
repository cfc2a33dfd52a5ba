#include "inputs/choice.h"

const im_change *im_guess_find(const im_guess *guess, im_change_kind kind, size_t target)
{
    for (size_t i = guess->count; i > 0; i--) {
        if (guess->changes[i - 1].kind == kind && guess->changes[i - 1].target == target) {
            return &guess->changes[i - 1];
        }
    }
    return NULL;
}

const im_change *im_guess_value(const im_guess *guess, size_t input, im_dtype dtype)
{
    for (size_t i = guess->count; i > 0; i--) {
        const im_change *change = &guess->changes[i - 1];
        bool own = change->kind == IM_CHANGE_VALUE || change->kind == IM_CHANGE_COUNTING;
        if (own ? change->target == input
                : change->kind == IM_CHANGE_WHOLES && im_dtype_is_integer(dtype)) {
            return change;
        }
    }
    return NULL;
}
