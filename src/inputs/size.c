#include "inputs/size.h"

#include <math.h>

static bool is_huge(int64_t number)
{
    return number >= IM_SIZE_HUGE || number <= -IM_SIZE_HUGE;
}

static int64_t floor_divide(int64_t x, int64_t y)
{
    return x / y - (x % y < 0);
}

im_size im_size_of(double number)
{
    double bounded = fmax(fmin(number, (double)IM_SIZE_HUGE), (double)-IM_SIZE_HUGE);
    return number == floor(number) ? (im_size){.offset = (int64_t)bounded, .divisor = 1}
                                   : (im_size){0};
}

im_size im_size_of_axis(im_axis_id axis)
{
    return (im_size){.a = axis, .scale = 1, .divisor = 1};
}

im_size im_size_vague(im_size origin)
{
    return (im_size){.a = origin.a};
}

static im_size either_vague(im_size x, im_size y)
{
    return im_size_vague(x.a ? x : y);
}

/* Keeps every term small enough that no product of two overflows. */
static im_size tidy(im_size size)
{
    if (size.scale == 0) {
        size = (im_size){size.b, 0, size.b != 0, size.offset, size.divisor};
    }
    if (!size.b && size.scale % size.divisor == 0) {
        size = (im_size){size.a, 0, size.scale / size.divisor,
                         floor_divide(size.offset, size.divisor), 1};
    }
    return size.scale < 0 || is_huge(size.scale) || is_huge(size.offset) || is_huge(size.divisor)
             ? im_size_vague(size)
             : size;
}

bool im_size_is_number(im_size size)
{
    return size.divisor && !size.a;
}

bool im_size_is(im_size size, int64_t number)
{
    return im_size_is_number(size) && size.offset == number;
}

im_axis_id im_size_axis(im_size size)
{
    return im_size_same(size, im_size_of_axis(size.a)) ? size.a : 0;
}

bool im_size_same(im_size x, im_size y)
{
    return x.divisor && x.a == y.a && x.b == y.b && x.scale == y.scale && x.offset == y.offset
        && x.divisor == y.divisor;
}

im_size im_size_plus(im_size x, im_size y)
{
    if (!x.divisor || !y.divisor) {
        return either_vague(x, y);
    }
    if (!x.a || !y.a) {
        im_size sum = x.a ? x : y;
        sum.offset += (x.a ? y : x).offset * sum.divisor;
        return tidy(sum);
    }
    if (x.b || y.b || x.divisor > 1 || y.divisor > 1 || (x.a != y.a && y.scale != 1)) {
        return im_size_vague(x);
    }
    return tidy(x.a == y.a ? (im_size){x.a, 0, x.scale + y.scale, x.offset + y.offset, 1}
                           : (im_size){x.a, y.a, x.scale, x.offset + y.offset, 1});
}

im_size im_size_minus(im_size x, im_size y)
{
    if (im_size_is_number(y)) {
        return im_size_plus(x, im_size_of((double)-y.offset));
    }
    if (x.divisor != 1 || y.divisor != 1 || y.b || (y.a != x.a && (y.a != x.b || y.scale != 1))) {
        return either_vague(x, y);
    }
    return tidy(y.a == x.a ? (im_size){x.a, x.b, x.scale - y.scale, x.offset - y.offset, 1}
                           : (im_size){x.a, 0, x.scale, x.offset - y.offset, 1});
}

im_size im_size_times(im_size x, im_size y)
{
    if (im_size_is_number(x) && !im_size_is_number(y)) {
        return im_size_times(y, x);
    }
    if (im_size_is(y, 1)) {
        return x;
    }
    if (!im_size_is_number(y) || x.divisor != 1 || x.b) {
        return either_vague(x, y);
    }
    return tidy((im_size){x.a, 0, x.scale * y.offset, x.offset * y.offset, 1});
}

im_size im_size_over(im_size x, im_size y)
{
    if (im_size_same(x, y)) {
        return im_size_of(1);
    }
    if (!x.divisor || !im_size_is_number(y) || y.offset <= 0) {
        return im_size_vague(x);
    }
    x.divisor *= y.offset;
    return tidy(x);
}

int64_t im_size_least(im_size size, int64_t value)
{
    if (!size.divisor || !size.a || size.b || is_huge(value)) {
        return 0;
    }
    int64_t least = floor_divide(value * size.divisor - size.offset + size.scale - 1, size.scale);
    return is_huge(least) ? 0 : least;
}

/* 0 for no axis, and -1 for one that is open or past what a formula can hold. */
static int64_t axis_value(im_axis_id axis, const im_shape *shapes)
{
    int64_t size = axis ? shapes[IM_AXIS_INPUT(axis)].dims[IM_AXIS_POSITION(axis)] : 0;
    return size < 0 ? -1 : IM_MIN(size, IM_SIZE_HUGE);
}

bool im_size_evaluate(im_size size, const im_shape *shapes, int64_t *value)
{
    int64_t a = axis_value(size.a, shapes);
    int64_t b = axis_value(size.b, shapes);
    if (!size.divisor || a < 0 || b < 0) {
        return false;
    }
    *value = floor_divide(size.scale * a + b + size.offset, size.divisor);
    return true;
}

bool im_size_solve(im_size size, const im_shape *shapes, int64_t value, im_axis_id *axis,
                   int64_t *solution)
{
    int64_t a = axis_value(size.a, shapes);
    int64_t b = axis_value(size.b, shapes);
    if (!size.divisor || (a < 0) == (b < 0) || is_huge(value)) {
        return false;
    }
    int64_t scale = a < 0 ? size.scale : 1;
    int64_t least = value * size.divisor - size.offset - (a < 0 ? b : size.scale * a);
    /* Of the `divisor` numerators that round down to the value, one is a multiple of it. */
    int64_t round = floor_divide(least + size.divisor - 1, size.divisor) * size.divisor;
    *axis = a < 0 ? size.a : size.b;
    *solution = scale == 1 ? round : floor_divide(least + scale - 1, scale);
    return *solution >= 0 && !is_huge(*solution) && *solution * scale < least + size.divisor;
}
