#include "client/cli/plot.h"

#include "base/grid.h"
#include "client/cli/command.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Up to this many buckets get a labelled bar each, and more get a line. */
enum {
    MOST_BARS = 40,
    LINE_HEIGHT = 12,
    AXIS_WIDTH = 11,
    MIN_WIDTH = 50,
    MAX_WIDTH = 160
};

typedef struct {
    const tc_result *result;
    const tc_measure *measure;
    size_t first, end; /* rows */
    double low, high;
    int width;
} chart;

const char *tc_plot_every(int64_t from_ns, int64_t to_ns)
{
    static const char *const lengths[] = {"1ms", "10ms", "100ms", "1s", "10s", "1m",  "5m",
                                          "15m", "1h",   "6h",    "1d", "1w",  "1mo", "3mo"};
    for (size_t i = 0; i < TC_COUNT(lengths); i++) {
        tc_period period;
        if (tc_period_parse(lengths[i], &period) == TC_OK &&
            ((uint64_t)to_ns - (uint64_t)from_ns) / (uint64_t)tc_period_nominal_ns(period) <
                MOST_BARS - 1) {
            return lengths[i];
        }
    }
    return "1y";
}

static int terminal_width(void)
{
    struct winsize size;
    int width = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
    return TC_MAX(TC_MIN(width, MAX_WIDTH), MIN_WIDTH);
}

/* A bucket's start, without the parts that are zero in all of the chart's. */
static int label_length(const chart *c)
{
    int length = 7;
    for (size_t row = c->first; row < c->end; row++) {
        char text[TC_TEXT_BYTES];
        tc_time_format(tc_result_zone(c->result, row), tc_result_start(c->result, row), text);
        int needed = text[19] == '.'                    ? 20 + (int)strspn(text + 20, "0123456789")
                     : strncmp(text + 17, "00", 2) != 0 ? 19
                     : strncmp(text + 11, "00:00", 5) != 0 ? 16
                     : strncmp(text + 8, "01", 2) != 0     ? 10
                                                           : 7;
        length = TC_MAX(length, needed);
    }
    return length;
}

static void label_of(const chart *c, size_t row, int length, char text[TC_TEXT_BYTES])
{
    tc_time_format(tc_result_zone(c->result, row), tc_result_start(c->result, row), text);
    text[10] = ' ';
    text[TC_MIN(length, text[19] == '.' ? 20 + (int)strspn(text + 20, "0123456789") : 19)] = '\0';
}

static void repeat(const char *text, long count, tc_buf *out)
{
    while (count-- > 0) {
        tc_buf_put(out, tc_bytes_text(text));
    }
}

static void draw_bars(const chart *c, tc_buf *out)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int length = label_length(c);
    double low = fmin(c->low, 0), span = fmax(c->high, 0) - low;
    double scale = span > 0 ? (c->width - length - AXIS_WIDTH - 5) * 8 / span : 0;
    for (size_t row = c->first; row < c->end; row++) {
        char label[TC_TEXT_BYTES];
        double value = tc_measure_value(c->measure, c->result, row);
        label_of(c, row, length, label);
        tc_buf_printf(out, "%-*s", length, label);
        if (!isnan(value)) {
            long size = lround(fabs(value) * scale);
            tc_buf_printf(out, " %*.5g ", AXIS_WIDTH, value);
            repeat(" ", lround(-low * scale) / 8 - (value < 0 ? size / 8 : 0), out);
            repeat("█", size / 8, out);
            repeat(eighths[size % 8], value > 0, out);
        }
        tc_buf_u8(out, '\n');
    }
}

/* A braille character is two dots wide and four high. */
static void set_dots(uint8_t cells[LINE_HEIGHT][MAX_WIDTH], long x, long from_y, long to_y)
{
    static const uint8_t bits[2][4] = {{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}};
    for (long y = TC_MIN(from_y, to_y); y <= TC_MAX(from_y, to_y); y++) {
        cells[y / 4][x / 2] |= bits[x % 2][y % 4];
    }
}

static void trace(const chart *c, int columns, uint8_t cells[LINE_HEIGHT][MAX_WIDTH])
{
    long last_x = -1, last_y = 0;
    for (size_t row = c->first; row < c->end; row++) {
        double value = tc_measure_value(c->measure, c->result, row);
        if (isnan(value)) {
            last_x = -1;
            continue;
        }
        long x = (long)((row - c->first) * (size_t)(2 * columns - 1) / (c->end - c->first - 1));
        long y = lround((c->high > c->low ? (c->high - value) / (c->high - c->low) : 0.5) *
                        (4 * LINE_HEIGHT - 1));
        for (long between = last_x + 1; last_x >= 0 && between < x; between++) {
            long next_y = last_y + (y - last_y) / (x - between + 1);
            set_dots(cells, between, last_y, next_y);
            last_y = next_y;
        }
        set_dots(cells, x, last_x >= 0 ? last_y : y, y);
        last_x = x;
        last_y = y;
    }
}

static void draw_line(const chart *c, tc_buf *out)
{
    uint8_t cells[LINE_HEIGHT][MAX_WIDTH] = {{0}};
    int columns = c->width - AXIS_WIDTH - 3;
    trace(c, columns, cells);
    for (int y = 0; y < LINE_HEIGHT; y++) {
        if (y == 0 || y == LINE_HEIGHT - 1) {
            tc_buf_printf(out, "%*.5g ┤", AXIS_WIDTH, y == 0 ? c->high : c->low);
        } else {
            tc_buf_printf(out, "%*s │", AXIS_WIDTH, "");
        }
        for (int x = 0; x < columns; x++) {
            const uint8_t braille[] = {0xe2, (uint8_t)(0xa0 | cells[y][x] >> 6),
                                       (uint8_t)(0x80 | (cells[y][x] & 0x3f))};
            tc_buf_put(out, cells[y][x] != 0 ? TC_BYTES_OF(braille) : tc_bytes_text(" "));
        }
        tc_buf_u8(out, '\n');
    }
    char first[TC_TEXT_BYTES], last[TC_TEXT_BYTES];
    int length = label_length(c);
    label_of(c, c->first, length, first);
    label_of(c, c->end - 1, length, last);
    tc_buf_printf(out, "%*s  %s %*s\n", AXIS_WIDTH, "", first, TC_MAX(columns - length - 1, 0),
                  last);
}

tc_status tc_plot_print(const tc_result *result, const tc_measure *measure)
{
    tc_buf out = {0};
    for (chart c = {result, measure, .width = terminal_width()};
         c.first < tc_result_row_count(result); c.first = c.end) {
        const char *stream = tc_result_stream(result, c.first),
                   *column = tc_result_column(result, c.first);
        c.low = c.high = NAN;
        for (; c.end < tc_result_row_count(result) &&
               strcmp(tc_result_stream(result, c.end), stream) == 0 &&
               strcmp(tc_result_column(result, c.end), column) == 0;
             c.end++) {
            c.low = fmin(c.low, tc_measure_value(measure, result, c.end));
            c.high = fmax(c.high, tc_measure_value(measure, result, c.end));
        }
        tc_buf_printf(&out, "%s%s: %s of %s\n", c.first > 0 ? "\n" : "", stream, measure->name,
                      column);
        if (isnan(c.low)) {
            tc_buf_printf(&out, "(no data)\n");
        } else if (c.end - c.first <= MOST_BARS) {
            draw_bars(&c, &out);
        } else {
            draw_line(&c, &out);
        }
    }
    tc_status status = tc_cli_emit(&out, true);
    tc_buf_free(&out);
    return status;
}
