/* pad_watch: sees every encryption in the process, sent or not, by wrapping crypto's functions at
 * link time. A pad is a function of key, salt and window, so a repeated triple is a repeated pad.
 */
#ifndef TC_TESTS_SDK_PAD_WATCH_H
#define TC_TESTS_SDK_PAD_WATCH_H

#include <stddef.h>

/* How many pads and sealing keys have been used, and how many of them for two different values. */
size_t pad_watch_uses(void);
size_t pad_watch_reuses(void);

#endif
