#include "client/device/example/board.h"

#include "client/device/timecrypt_port.h"

#include <string.h>

/* Arm's semihosting calls, and the modes of opening a file. */
enum {
    CALL_OPEN = 0x01,
    CALL_WRITE = 0x05,
    CALL_READ = 0x06,
    CALL_SEEK = 0x0a,
    CALL_LENGTH = 0x0c,
    CALL_COMMAND_LINE = 0x15,
    CALL_EXIT = 0x20,
    APPLICATION_EXIT = 0x20026,
    MODE_READ = 1,
    MODE_UPDATE = 3,
    MODE_WRITE = 4,
    MODE_APPEND = 8
};

enum {
    MAX_ARGUMENTS = 8,
    FLASH_BYTES = 16 << 20,
    STACK_PAINT = 0xa5,
    EXIT_BOARD = 100
};

/* From start.S and board.ld. */
uintptr_t board_call(uintptr_t call, const uintptr_t *arguments);
uint8_t *board_stack_pointer(void);
extern uint8_t board_flash[], board_stack[];
extern volatile struct {
    uint32_t control, value, reload;
} board_timer;

void board_reset(void);
void board_fault(void);

#define CALL(call, ...) board_call(call, (const uintptr_t[]){__VA_ARGS__})

static uintptr_t image, entropy, input, output, errors, flash_bytes;
static bool muted;
static uint64_t emitted_bytes;

static uintptr_t open_file(const char *path, uintptr_t mode)
{
    return CALL(CALL_OPEN, (uintptr_t)path, mode, strlen(path));
}

static bool read_file(uintptr_t file, void *out, size_t len)
{
    for (size_t left = len, unread; left > 0; left = unread) {
        unread = CALL(CALL_READ, file, (uintptr_t)out + len - left, left);
        if (unread >= left) {
            return false;
        }
    }
    return true;
}

static bool write_file(uintptr_t file, const void *data, size_t len)
{
    return CALL(CALL_WRITE, file, (uintptr_t)data, len) == 0;
}

bool board_read(void *out, size_t len)
{
    return read_file(input, out, len);
}

void board_report(const char *name, uint64_t number)
{
    char text[24], *at = text + sizeof text;
    *--at = '\n';
    do {
        *--at = (char)('0' + number % 10);
    } while ((number /= 10) > 0);
    *--at = '=';
    write_file(errors, name, strlen(name));
    write_file(errors, at, (size_t)(text + sizeof text - at));
}

/* ---- The port, apart from its cryptography ---- */

bool tc_port_random(uint8_t *out, size_t len)
{
    return read_file(entropy, out, len);
}

static bool is_in_flash(uint32_t offset, size_t len)
{
    return offset <= flash_bytes && len <= flash_bytes - offset;
}

static bool write_through(uint32_t offset, size_t len)
{
    return CALL(CALL_SEEK, image, offset) == 0 && write_file(image, board_flash + offset, len);
}

bool tc_port_flash_read(uint32_t offset, void *out, size_t len)
{
    return is_in_flash(offset, len) && memcpy(out, board_flash + offset, len) != NULL;
}

bool tc_port_flash_program(uint32_t offset, const void *data, size_t len)
{
    if (!is_in_flash(offset, len)) {
        return false;
    }
    for (size_t i = 0; i < len; i++) {
        board_flash[offset + i] &= ((const uint8_t *)data)[i];
    }
    return write_through(offset, len);
}

bool tc_port_flash_erase(uint32_t offset)
{
    return is_in_flash(offset, TC_PORT_SECTOR_BYTES) &&
           memset(board_flash + offset, 0xff, TC_PORT_SECTOR_BYTES) != NULL &&
           write_through(offset, TC_PORT_SECTOR_BYTES);
}

void tc_port_emit(const uint8_t *piece, size_t len, bool ends_frame)
{
    char text[64];
    emitted_bytes += len;
    for (size_t at = 0, filled = 0; at < len && !muted; at++) {
        text[filled++] = "0123456789abcdef"[piece[at] >> 4];
        text[filled++] = "0123456789abcdef"[piece[at] & 15];
        if (filled == sizeof text || at + 1 == len) {
            write_file(output, text, filled);
            filled = 0;
        }
    }
    if (ends_frame && !muted) {
        write_file(output, "\n", 1);
    }
}

/* ---- Measuring ---- */

void board_mute(void)
{
    muted = true;
}

uint64_t board_emitted_bytes(void)
{
    return emitted_bytes;
}

/* An instruction takes 64 ns, and the timer ticks every 40. */
uint32_t board_instructions(void)
{
    uint64_t ticks = UINT32_MAX - board_timer.value;
    board_timer.reload = board_timer.value = UINT32_MAX;
    board_timer.control = 1;
    return (uint32_t)(ticks * 40 / 64);
}

size_t board_stack_bytes(void)
{
    uint8_t *top = board_stack_pointer();
    volatile uint8_t *at = board_stack;
    while (at < top && *at == STACK_PAINT) {
        at++;
    }
    size_t used = (size_t)(top - at);
    for (at = board_stack; at < top; at++) {
        *at = STACK_PAINT;
    }
    return used;
}

/* ---- Starting ---- */

static char *next_word(char **rest)
{
    char *word = *rest, *space = strchr(word, ' ');
    *rest = space != NULL ? space + 1 : word + strlen(word);
    if (space != NULL) {
        *space = '\0';
    }
    return word;
}

static int run(void)
{
    static char line[1024];
    char *rest = line;
    uintptr_t room[] = {(uintptr_t)line, sizeof line};
    if (board_call(CALL_COMMAND_LINE, room) != 0) {
        return EXIT_BOARD;
    }
    input = open_file(":tt", 0);
    output = open_file(":tt", MODE_WRITE);
    errors = open_file(":tt", MODE_APPEND);
    write_file(output, "\n", 1); /* ends a frame that a power cut left half sent */
    image = open_file(next_word(&rest), MODE_UPDATE);
    entropy = open_file(next_word(&rest), MODE_READ);
    flash_bytes = CALL(CALL_LENGTH, image);
    if (flash_bytes > FLASH_BYTES || !read_file(image, board_flash, flash_bytes)) {
        return EXIT_BOARD;
    }
    int64_t arguments[MAX_ARGUMENTS] = {0};
    size_t count = 0;
    for (; count < MAX_ARGUMENTS && *rest != '\0'; count++) {
        for (const char *digit = next_word(&rest); *digit != '\0'; digit++) {
            arguments[count] = arguments[count] * 10 + (*digit - '0');
        }
    }
    return board_main(arguments, count);
}

void board_reset(void)
{
    CALL(CALL_EXIT, APPLICATION_EXIT, (uintptr_t)run());
}

void board_fault(void)
{
    CALL(CALL_EXIT, APPLICATION_EXIT, EXIT_BOARD + 1);
}
