/* passphrase: gets one from the environment, or else from the terminal, without echo.
 * Standard input is left alone, since it may carry data. Without a terminal these fail at once. */
#ifndef TC_CLIENT_CLI_PASSPHRASE_H
#define TC_CLIENT_CLI_PASSPHRASE_H

#include "base/bytes.h"
#include "timecrypt.h"

/* These ask only if the identity is locked. */
TC_MUST_CHECK tc_status tc_cli_unlock(tc_identity *identity);
TC_MUST_CHECK tc_status tc_cli_unlock_keeping(tc_identity *identity, tc_buf *passphrase);

/* One that is typed must be typed twice. For an identity that `is_new`, $TIMECRYPT_PASSPHRASE
 * can stand in for $TIMECRYPT_NEW_PASSPHRASE. */
TC_MUST_CHECK tc_status tc_cli_new_passphrase(bool is_new, tc_buf *passphrase);

#endif
