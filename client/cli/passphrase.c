#include "client/cli/passphrase.h"

#include "base/environment.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

/* For the signal handler. */
static int terminal;
static struct termios usual_mode;

static void restore_and_die(int number)
{
    tcsetattr(terminal, TCSAFLUSH, &usual_mode);
    raise(number);
}

/* The terminal bounds the length of a line. */
static tc_status read_line(tc_buf *line)
{
    uint8_t byte = 0;
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(terminal, &byte, 1))) == 1 && byte != '\n') {
        tc_buf_u8(line, byte);
    }
    TC_WIPE(byte);
    return got == 1 ? tc_buf_status(line) : TC_FAIL(TC_ERR_INVALID, "no passphrase was typed");
}

static tc_status read_unseen(const char *prompt, tc_buf *line)
{
    struct sigaction usual[TC_COUNT(fatal_signals)];
    struct sigaction restoring = {.sa_handler = restore_and_die, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < TC_COUNT(fatal_signals); i++) {
        sigaction(fatal_signals[i], &restoring, &usual[i]);
    }
    struct termios unseen = usual_mode;
    unseen.c_lflag = (unseen.c_lflag & ~(tcflag_t)ECHO) | ECHONL | ICANON;
    tc_status status = tcsetattr(terminal, TCSAFLUSH, &unseen) == 0 &&
                               tc_file_write_all(terminal, tc_bytes_text(prompt))
                           ? read_line(line)
                           : tc_file_error("use", "the terminal");
    tcsetattr(terminal, TCSANOW, &usual_mode);
    for (size_t i = 0; i < TC_COUNT(fatal_signals); i++) {
        sigaction(fatal_signals[i], &usual[i], NULL);
    }
    return status;
}

/* TC_ERR_NOT_FOUND, without a message, if there is nobody to ask. */
static tc_status ask(const char *prompt, tc_buf *line)
{
    terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal < 0) {
        return TC_ERR_NOT_FOUND;
    }
    /* A job in the background would be stopped until someone noticed. */
    bool usable = tcgetpgrp(terminal) == getpgrp() && tcgetattr(terminal, &usual_mode) == 0;
    tc_status status = usable ? read_unseen(prompt, line) : TC_ERR_NOT_FOUND;
    close(terminal);
    return status;
}

static bool take_variable(const char *name, tc_buf *passphrase)
{
    const char *value = tc_environment(name);
    tc_buf_put(passphrase, tc_bytes_text(value != NULL ? value : ""));
    return value != NULL;
}

tc_status tc_cli_unlock_keeping(tc_identity *identity, tc_buf *passphrase)
{
    if (!tc_identity_is_locked(identity)) {
        return TC_OK;
    }
    tc_status status = take_variable("TIMECRYPT_PASSPHRASE", passphrase)
                           ? tc_buf_status(passphrase)
                           : ask("Passphrase: ", passphrase);
    if (status == TC_ERR_NOT_FOUND) {
        status = TC_FAIL(TC_ERR_DENIED,
                         "%s has a passphrase, and there is no terminal to ask on; "
                         "set TIMECRYPT_PASSPHRASE",
                         tc_identity_path(identity));
    }
    return TC_THEN(status, tc_identity_unlock(identity, tc_buf_text(passphrase)));
}

tc_status tc_cli_unlock(tc_identity *identity)
{
    tc_buf passphrase = {.secret = true};
    tc_status status = tc_cli_unlock_keeping(identity, &passphrase);
    tc_buf_free(&passphrase);
    return status;
}

tc_status tc_cli_new_passphrase(bool is_new, tc_buf *passphrase)
{
    if (take_variable("TIMECRYPT_NEW_PASSPHRASE", passphrase) ||
        (is_new && take_variable("TIMECRYPT_PASSPHRASE", passphrase))) {
        return tc_buf_status(passphrase);
    }
    tc_buf again = {.secret = true};
    tc_status status = ask("New passphrase: ", passphrase);
    TC_THEN(status, ask("The same again: ", &again));
    if (status == TC_ERR_NOT_FOUND) {
        status = TC_FAIL(TC_ERR_INVALID, "there is no terminal to ask for a new passphrase on; "
                                         "set TIMECRYPT_NEW_PASSPHRASE");
    } else if (status == TC_OK && !tc_bytes_equal(tc_buf_view(passphrase), tc_buf_view(&again))) {
        status = TC_FAIL(TC_ERR_INVALID, "the two passphrases differ; nothing was changed");
    }
    tc_buf_free(&again);
    return status;
}
