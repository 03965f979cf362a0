/* report: prints a query's result as rows. */
#ifndef TC_CLIENT_CLI_REPORT_H
#define TC_CLIENT_CLI_REPORT_H

#include "client/cli/listing.h"
#include "client/cli/measures.h"

TC_MUST_CHECK tc_status tc_report_statistics(const tc_result *result, const char *profile,
                                             const tc_measures *measures, tc_listing_style style);

/* The same for a cohort, with a last column that names the missing members. */
TC_MUST_CHECK tc_status tc_report_cohort(const tc_result *result, const tc_cohort *cohort,
                                         const tc_measures *measures, tc_listing_style style);

/* A row for each bin of each bucket. */
TC_MUST_CHECK tc_status tc_report_histograms(const tc_result *result, tc_listing_style style);

/* Warns of values left out, and of buckets that are not published. */
void tc_report_gaps(const tc_result *result);

#endif
