#include "unit.h"

#include "document/chart/bars.h"

#include <math.h>

TEST(linear_scales_have_round_ends_that_cover_the_range)
{
    im_scale scale = im_scale_linear(0, 87);
    assert_int_equal(scale.tick_count, 6);
    assert_true(scale.low == 0 && scale.ticks[1] == 20 && scale.high == 100);
    const double ranges[][2] = {{0, 0}, {5, 5}, {-3, 0.1}, {0.981, 1.003}, {0, 3e12}, {1e-9, 2e-9}};
    for (size_t i = 0; i < IM_COUNT(ranges); i++) {
        scale = im_scale_linear(ranges[i][0], ranges[i][1]);
        assert_true(scale.low <= ranges[i][0] + 1e-15 && scale.low < scale.high);
        assert_true(scale.high >= ranges[i][1] * (1 - 1e-9));
    }
    assert_true(im_scale_linear(NAN, INFINITY).high == 1);
}

TEST(log_scales_give_equal_ratios_equal_room)
{
    const im_box plot = {0, 0, 300, 300};
    im_scale scale = im_scale_log(3, 900.5);
    assert_float_equal(im_scale_x(&scale, plot, 10), 100, 1e-6);
    assert_float_equal(im_scale_y(&scale, plot, 100), 100, 1e-6);
    scale = im_scale_log(16, 512);
    assert_float_equal(scale.low, 10, 1e-6);
    assert_float_equal(scale.ticks[2], 50, 1e-6);
    assert_true(im_scale_log(1e-9, 1e30).high >= 1e30);
    assert_false(im_scale_log(0, 10).logarithmic);
}

static im_drawing example(const char *name)
{
    const im_bar bars[] = {{"a", name, 30, 2}, {"b", name, 10, 0}, {"a", "other", 15, 0}};
    im_drawing drawing;
    im_bars_lay_out(&(im_bar_chart){name, NULL, "MiB/s", im_units_number, bars, 3}, &drawing);
    return drawing;
}

TEST(bars_are_grouped_and_as_long_as_their_values)
{
    im_drawing drawing = example("first");
    double lengths[3] = {0};
    im_ink inks[3] = {0};
    size_t count = 0;
    for (const im_mark *mark = drawing.marks; mark < drawing.marks + drawing.mark_count; mark++) {
        if (mark->pen.ink >= IM_INK_SERIES && count < 3) {
            inks[count] = mark->pen.ink;
            lengths[count++] = mark->points[1].x - mark->points[0].x;
        }
    }
    assert_float_equal(lengths[0], 2 * lengths[1], 1e-3);
    assert_float_equal(lengths[0], 3 * lengths[2], 1e-3);
    assert_true(lengths[0] > 100 && inks[0] == inks[2] && inks[0] != inks[1]);
    im_drawing_free(&drawing);
}

TEST(names_stay_text_in_svg)
{
    im_drawing drawing = example("<b a=\"&\">\x1b\xff");
    im_buffer svg = {0};
    im_drawing_svg(&drawing, &svg);
    assert_contains(svg.data, ">&lt;b a=&quot;&amp;&quot;&gt;\\x1b\\xff</text>");
    assert_null(strstr(svg.data, "<b"));
    assert_contains(svg.data, "fill:var(--chart-series-2,#e69f00)");
    assert_contains(svg.data, ">5</text>");
    im_drawing_css(true, &svg);
    assert_contains(svg.data, "--chart-paper:#14171c;");
    im_buffer_free(&svg);
    im_drawing_free(&drawing);
}

TEST(long_names_lose_their_middle)
{
    im_drawing drawing = {0};
    im_drawing_text(&drawing, (im_pen){.size = 10}, (im_point){0, 0}, 100,
                    "über/a/long/way/to/é.json");
    assert_string_equal(drawing.marks[0].text, "über/…y/to/é.json");
    im_drawing_free(&drawing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linear_scales_have_round_ends_that_cover_the_range),
        cmocka_unit_test(log_scales_give_equal_ratios_equal_room),
        cmocka_unit_test(bars_are_grouped_and_as_long_as_their_values),
        cmocka_unit_test(names_stay_text_in_svg),
        cmocka_unit_test(long_names_lose_their_middle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
