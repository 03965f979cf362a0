/* progress: shows how far a long command has got, on standard error. */
#ifndef TC_CLIENT_CLI_PROGRESS_H
#define TC_CLIENT_CLI_PROGRESS_H

/* It shows nothing in its first second. */
void tc_progress_start(void);
void tc_progress_show(const char *doing, double fraction);

/* Before anything else is printed. */
void tc_progress_clear(void);
void tc_progress_warn(const char *message);

#endif
