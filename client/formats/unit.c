#include "client/formats/unit.h"

#include "base/text_cursor.h"

#include <stdio.h>

/* Each has a bar before and after it. */
static const char scaled_units[] =
    "|W|Wh|Wp|V|A|Ah|VA|VAh|var|varh|VAr|VArh|Hz|Pa|bar|J|g|m|l|L|s|B|B/s|b/s|bps|cal|";
static const char other_units[] =
    "|°C|°F|ºC|ºF|℃|℉|°|C|F|K|degC|degF|%|‰|%H|%RH|% "
    "RH|ppm|ppb|bpm|rpm|dB|dBA|dBm|lx|lux|m³|m3|m³/h|m3/h|l/min|L/min|"
    "m/s|km/h|mph|kn|kt|mm/h|inHg|mmHg|psi|in|ft|mi|lb|lbs|gal|ccf|CCF|therms|mg/dL|mg/dl|mmol/"
    "L|mmol/l|µg/m³|μg/m³|"
    "ug/m3|W/m²|W/m2|min|h|KB|KiB|MiB|GiB|TiB|steps|$|€|£|¥|ct|kr|USD|EUR|GBP|CHF|AUD|";

static bool is_listed(const char *list, tc_bytes text)
{
    char barred[16] = "|";
    if (text.len == 0 || text.len > sizeof barred - 2 || memchr(text.data, '|', text.len) != NULL) {
        return false;
    }
    *(char *)mempcpy(barred + 1, text.data, text.len) = '|';
    return memmem(list, strlen(list), barred, text.len + 2) != NULL;
}

/* Takes any prefix off a unit that can have one, and gives its power of ten. */
static bool take_prefix(tc_bytes *unit, int *power)
{
    static const struct {
        const char *prefix;
        int power;
    } prefixes[] = {{"", 0},   {"k", 3},  {"M", 6},  {"G", 9},  {"T", 12}, {"h", 2},
                    {"c", -2}, {"m", -3}, {"µ", -6}, {"μ", -6}, {"n", -9}};
    for (size_t i = 0; i < TC_COUNT(prefixes) && unit->len > 0; i++) {
        size_t len = strlen(prefixes[i].prefix);
        if (tc_bytes_start_with(*unit, prefixes[i].prefix) &&
            is_listed(scaled_units, tc_bytes_at(unit->data + len, unit->len - len))) {
            *unit = tc_bytes_at(unit->data + len, unit->len - len);
            *power = prefixes[i].power;
            return true;
        }
    }
    return false;
}

bool tc_unit_is_known(tc_bytes text)
{
    return is_listed(other_units, text) || take_prefix(&text, &(int){0});
}

static tc_bytes without_spaces(tc_bytes text)
{
    static const char *const spaces[] = {" ", "\u00a0", "\u202f"};
    for (size_t i = 0; i < TC_COUNT(spaces); i++) {
        size_t len = strlen(spaces[i]);
        if (tc_bytes_start_with(text, spaces[i])) {
            text = tc_bytes_at(text.data + len, text.len - len);
        }
        text.len -=
            text.len >= len && memcmp(text.data + text.len - len, spaces[i], len) == 0 ? len : 0;
    }
    return text;
}

static bool is_sign(uint8_t c)
{
    return c == '-' || c == '+';
}

bool tc_unit_split(tc_bytes cell, tc_buf *number, tc_bytes *unit)
{
    enum {
        MAX_BYTES = 48
    };
    size_t start = 0, signs = cell.len > 0 && is_sign(cell.data[0]);
    while (start < cell.len && !tc_is_digit(cell.data[start])) {
        start++;
    }
    if (cell.len > MAX_BYTES || start == cell.len) {
        return false;
    }
    size_t end = start;
    for (size_t at = start; at < cell.len && !tc_is_letter(cell.data[at]); at++) {
        end = tc_is_digit(cell.data[at]) ? at + 1 : end;
    }
    number->len = 0;
    if (end < cell.len) {
        bool starts_number = start <= signs + 1 || tc_bytes_start_with(cell, "\u2212");
        *unit = without_spaces(tc_bytes_at(cell.data + end, cell.len - end));
        tc_buf_put(number, tc_bytes_at(cell.data, end));
        bool is_label =
            unit->data == cell.data + end && is_listed("|s|min|h|", *unit); /* such as 15min */
        return starts_number && !is_label && !tc_is_letter(cell.data[0]) && tc_unit_is_known(*unit);
    }
    while (start > signs && (is_sign(cell.data[start - 1]) || cell.data[start - 1] == '.')) {
        start--;
    }
    *unit = without_spaces(tc_bytes_at(cell.data + signs, start - signs));
    tc_buf_put(number, tc_bytes_at(cell.data, signs));
    tc_buf_put(number, tc_bytes_at(cell.data + start, cell.len - start));
    return is_listed("|$|€|£|¥|CHF|EUR|USD|", *unit);
}

static tc_bytes in_last_brackets(tc_bytes text)
{
    uint8_t last = text.len > 0 ? text.data[text.len - 1] : 0;
    const uint8_t *open =
        last == ')' || last == ']' ? memrchr(text.data, last == ')' ? '(' : '[', text.len) : NULL;
    return open != NULL ? tc_bytes_at(open + 1, (size_t)(text.data + text.len - open - 2))
                        : (tc_bytes){0};
}

static bool has_word(tc_bytes name, const char *word)
{
    return memmem(name.data, name.len, word, strlen(word)) != NULL;
}

tc_bytes tc_unit_in_name(tc_bytes name)
{
    tc_bytes unit = in_last_brackets(name);
    /* A, B and C also name the phases. */
    bool is_phase = is_listed("|A|B|C|", unit) && name.len > strlen("(A)") &&
                    !(unit.data[0] == 'A' ? has_word(name, "urrent")
                                          : unit.data[0] == 'C' && has_word(name, "emp"));
    if (tc_unit_is_known(unit)) {
        return is_phase ? (tc_bytes){0} : unit;
    }
    size_t start = name.len;
    while (start > 0 && name.data[start - 1] != ' ' && name.data[start - 1] != '_') {
        start--;
    }
    unit = tc_bytes_at(name.data + start, name.len - start);
    return start > 0 && is_listed("|Wh|kWh|MWh|kW|hPa|°C|°F|m³|", unit) ? unit : (tc_bytes){0};
}

tc_bytes tc_unit_under_name(tc_bytes cell)
{
    return tc_unit_is_known(cell) ? cell : tc_unit_in_name(cell);
}

bool tc_unit_convert(tc_bytes from, tc_bytes to, tc_value *value)
{
    int from_power, to_power;
    char digits[TC_TEXT_BYTES], shifted[2 * TC_TEXT_BYTES];
    if (!take_prefix(&from, &from_power) || !take_prefix(&to, &to_power) ||
        !tc_bytes_equal(from, to)) {
        return false;
    }
    tc_value_format_plain(*value, digits);
    snprintf(shifted, sizeof shifted, "%se%d", digits, from_power - to_power);
    return tc_number_parse(tc_bytes_text(shifted), '.', value);
}

tc_status tc_first_units_add(tc_first_units *known, tc_bytes place, tc_bytes unit, tc_bytes *first)
{
    size_t number;
    TC_TRY(tc_map_add(&known->places, place, &number));
    TC_TRY(number == known->units.keys.count ? tc_map_append(&known->units, unit, &number) : TC_OK);
    *first = known->units.keys.items[number];
    return TC_OK;
}

void tc_first_units_free(tc_first_units *known)
{
    tc_map_free(&known->places);
    tc_map_free(&known->units);
}
