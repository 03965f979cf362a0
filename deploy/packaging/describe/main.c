/* describe PROGRAM SECTION prints a section of a man page, and describe alone the completion table.
 */
#include "bench/load/options.h"
#include "deploy/packaging/describe/describe.h"
#include "server/daemon/command_line.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    static const tc_command *const none[] = {NULL};
    const tc_program programs[] = {
        {&tc_cli_syntax, tc_cli_commands}, {&tc_daemon_syntax, none}, {&tc_load_syntax, none}};
    for (size_t i = 0; i < TC_COUNT(programs); i++) {
        if (argc != 3) {
            tc_describe_completion(&programs[i]);
        } else if (strcmp(argv[1], programs[i].syntax->name) == 0) {
            tc_describe_section(&programs[i], argv[2]);
        }
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
