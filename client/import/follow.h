/* follow: stores a pipe's rows as they come. A bad line is a warning, and the rest goes on. */
#ifndef TC_CLIENT_IMPORT_FOLLOW_H
#define TC_CLIENT_IMPORT_FOLLOW_H

#include "client/import/import.h"

/* Runs until the pipe ends, or `stop_fd` can be read. Then it stores what it has taken, and fails
 * with TC_ERR_INVALID if it has passed over anything. */
TC_MUST_CHECK tc_status tc_follow_run(tc_client *client, const tc_import_options *options,
                                      int stop_fd, tc_import_report *report);

#endif
