#include "base/metrics.h"
#include "tests/support/check.h"

#include <math.h>

Test(metrics, samples_keep_whole_numbers_exact)
{
    tc_buf out = {0};
    tc_metrics_describe(&out, "m", "gauge", "Help.");
    tc_metrics_sample(&out, "m", NULL, 9007199254740991.0);
    tc_metrics_sample(&out, "m", "a=\"1\"", 0.1);
    tc_metrics_sample(&out, "m", "a=\"2\"", -INFINITY);
    cr_assert_str_eq(tc_buf_text(&out), "# HELP m Help.\n# TYPE m gauge\nm 9007199254740991\n"
                                        "m{a=\"1\"} 0.1\nm{a=\"2\"} -Inf\n");
    tc_buf_free(&out);
}

Test(metrics, buckets_are_cumulative_and_include_their_bound)
{
    static tc_histogram histogram;
    tc_histogram_record(&histogram, 100);
    tc_histogram_record(&histogram, 101);
    tc_histogram_record(&histogram, 11000000);
    tc_buf out = {0};
    tc_metrics_histogram(&out, "h", NULL, &histogram);
    const char *text = tc_buf_text(&out);
    cr_assert_not_null(strstr(text, "h_bucket{le=\"0.0001\"} 1\nh_bucket{le=\"0.00025\"} 2\n"));
    cr_assert_not_null(
        strstr(text, "{le=\"10\"} 2\nh_bucket{le=\"+Inf\"} 3\nh_sum 11.000201\nh_count 3\n"));
    tc_buf_free(&out);
}
