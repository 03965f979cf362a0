#include "client/formats/csv_time_choice.h"

#include "client/formats/csv_sample.h"

#define NO_COLUMN TC_MAP_MISSING

enum {
    MOST_COMPARED_COLUMNS = 64,
    CERTAIN_RANK = 4 /* from which a column is a time by what it holds, and not by its name alone */
};

static const char year_names[] = "year|yr|yyyy|jahr|jaar|a\u00f1o|ano|anno|ann\u00e9e|annee";
static const char month_names[] = "month|mo|mon|mm|monat|maand|mes|mese|mois";
static const char day_names[] = "day|dy|dd|tag|dag|d\u00eda|dia|giorno|jour";
static const char year_day_names[] = "doy|jday|yday|day of year|day_of_year|dayofyear|julian day";
static const char hour_names[] =
    "hour|hr|hh|hhmm|he|hour "
    "ending|hour_ending|hourending|hora|ora|uur|stunde|heure|time|zeit|tijd";
static const char minute_names[] = "minute|min|mi|mn|mm|minuut|minuto";
static const char second_names[] = "second|sec|ss|sekunde|seconde|segundo";

typedef struct {
    tc_input *input;
    const tc_read_options *options;
    tc_csv_layout *layout;
    tc_csv_sample sample;
    tc_sample_key context; /* the tags and the texts, which tell rows of one time apart */
} chooser;

static tc_bytes name_of(const chooser *c, size_t column)
{
    return c->layout->names.keys.items[column];
}

static void take(chooser *c, size_t column)
{
    c->layout->roles[column] = TC_ROLE_TIME;
    c->layout->time.cells[c->layout->time.count++] = column;
}

static void find_context(chooser *c)
{
    for (size_t i = 0; i < c->sample.width; i++) {
        const tc_sampled_column *column = &c->sample.columns[i];
        if (c->layout->roles[i] == TC_ROLE_TAG ||
            (c->layout->roles[i] == TC_ROLE_VALUE &&
             column->numbers + column->dates + column->clocks == 0)) {
            c->context = tc_csv_sample_extend_key(&c->sample, c->context, i);
        }
    }
}

static size_t repeats_of(const chooser *c, size_t column)
{
    return tc_csv_sample_repeats(&c->sample,
                                 tc_csv_sample_extend_key(&c->sample, c->context, column));
}

/* How well a column would do as the time; zero for not at all. */
static int rank_as_time(const chooser *c, size_t at)
{
    const tc_sampled_column *column = &c->sample.columns[at];
    bool named = tc_csv_sounds_like_time(name_of(c, at)),
         may_lack_times = c->options->arrival_ns != 0;
    bool numeric = tc_sampled_is_numeric(column), large = column->largest >= 1e8;
    if (c->layout->roles[at] == TC_ROLE_TAG || c->layout->roles[at] == TC_ROLE_TEXT ||

        (may_lack_times && (c->layout->roles[at] == TC_ROLE_SKIPPED ||
                            (!named && (numeric || c->input->counts != TC_COUNTS_LINES))))) {
        return 0;
    }
    /* Digits that spell dates, as under MESS_DATUM or YYYYMMDD, count where nothing better does. */
    if (numeric && !named && at > 0) {
        return tc_sampled_holds_dates(column) && c->layout->roles[at] == TC_ROLE_VALUE;
    }
    if (tc_sampled_holds_dates(column)) {
        bool is_of_the_sky = tc_text_starts_with(name_of(c, at), "sun") ||
                             tc_text_starts_with(name_of(c, at), "moon");
        return (column->date_times > 0 && !is_of_the_sky ? 8 : 4) + named - 2 * (numeric && !named);
    }
    return !numeric         ? named && column->dates > 0
           : named && large ? 6
           : large          ? 2
                            : named && !may_lack_times;
}

/* Takes the first free column of numbers with one of these names, if none of them is too large. */
static bool take_part(chooser *c, const char *names, double most)
{
    for (size_t i = 0; i < c->sample.width; i++) {
        const tc_sampled_column *column = &c->sample.columns[i];
        bool is_month_name = names == month_names && column->numbers == 0 && column->filled > 0;
        if (c->layout->roles[i] == TC_ROLE_VALUE && tc_text_is_among(name_of(c, i), names) &&
            (is_month_name || (column->numbers > 0 && column->largest <= most &&
                               (column->integers == column->numbers || names == second_names) &&
                               (column->smallest >= 1678 || names != year_names)))) {
            take(c, i);
            return true;
        }
    }
    return false;
}

static bool take_clock_text(chooser *c, size_t date)
{
    for (size_t step = 1; step < c->sample.width; step++) {
        size_t i = (date + step) % c->sample.width;
        if (2 * c->sample.columns[i].clocks > c->sample.columns[i].filled &&
            c->layout->roles[i] == TC_ROLE_VALUE) {
            take(c, i);
            return true;
        }
    }
    return false;
}

static tc_sample_key time_key(const chooser *c, tc_sample_key key)
{
    for (size_t i = 0; i < c->layout->time.count; i++) {
        key = tc_csv_sample_extend_key(&c->sample, key, c->layout->time.cells[i]);
    }
    return key;
}

/* A name such as "min" can be a measurement's too, so it counts only where it follows the hour, or
 * the times would repeat without it. */
static void take_clock_parts(chooser *c)
{
    const char *const names[] = {minute_names, second_names};
    tc_csv_time *form = &c->layout->time;
    bool goes_on = take_part(c, hour_names, 240000);
    for (size_t i = 0; goes_on && i < TC_COUNT(names); i++) {
        size_t last = form->cells[form->count - 1];
        bool follows =
            last + 1 < c->sample.width && tc_text_is_among(name_of(c, last + 1), names[i]);
        goes_on = c->sample.columns[last].largest <= 60 &&
                  (follows || 3 * tc_csv_sample_repeats(&c->sample, time_key(c, c->context)) >=
                                  c->sample.rows) &&
                  take_part(c, names[i], 60);
    }
}

static bool take_date_parts(chooser *c)
{
    if (!take_part(c, year_names, 2261)) {
        return false;
    }
    if (((take_part(c, month_names, 12) && take_part(c, day_names, 31)) ||
         (c->layout->time.count == 1 && take_part(c, year_day_names, 366))) &&
        !take_clock_text(c, c->layout->time.cells[0])) {
        take_clock_parts(c);
    }
    return true;
}

/* Some files give each row the period of the whole export, before its own time. */
static size_t prefer_distinct(chooser *c, size_t best)
{
    size_t repeats = repeats_of(c, best), other = best, fewest = (repeats + 1) / 2;
    for (size_t i = 0; i < TC_MIN(c->sample.width, (size_t)MOST_COMPARED_COLUMNS) && repeats > 0;
         i++) {
        if (i != best && rank_as_time(c, i) >= 8 && c->layout->roles[i] == TC_ROLE_VALUE &&
            repeats_of(c, i) < fewest) {
            other = i;
            fewest = repeats_of(c, i);
        }
    }
    if (other != best && 2 * repeats >= c->sample.rows) {
        TC_NOTE(&c->layout->notes, "the times are those of '%.*s', since '%.*s' repeats",
                TC_QUOTE(name_of(c, other)), TC_QUOTE(name_of(c, best)));
        return other;
    }
    if (other != best) {
        tc_buf_printf(&c->layout->repeats_advice,
                      "another column has times that repeat less: use --time '%.*s'",
                      TC_QUOTE(name_of(c, other)));
    }
    return best;
}

static tc_status choose_columns(chooser *c)
{
    size_t best = NO_COLUMN;
    int best_rank = 0;
    for (size_t i = 0; i < c->sample.width; i++) {
        int rank = rank_as_time(c, i);
        best = rank > best_rank ? i : best;
        best_rank = TC_MAX(best_rank, rank);
    }
    bool has_dates = best != NO_COLUMN && tc_sampled_holds_dates(&c->sample.columns[best]);
    if (best_rank < CERTAIN_RANK && !has_dates &&
        (best == NO_COLUMN || c->sample.columns[best].largest < 1e8) && take_date_parts(c)) {
        return TC_OK;
    }
    if (best == NO_COLUMN) {
        return c->options->arrival_ns != 0
                   ? TC_OK
                   : TC_BAD_LINE(c->input, c->layout->header.rows_line,
                                 "no column holds times; name it with --time COLUMN");
    }
    take(c, best_rank >= 8 ? prefer_distinct(c, best) : best);
    if (has_dates && c->sample.columns[best].date_times == 0 && !take_clock_text(c, best) &&
        repeats_of(c, best) > 0) {
        take_clock_parts(c);
    }
    return TC_OK;
}

/* Spreadsheets count days from 1900. Read as seconds, their dates would all be 1970-01-01. */
static tc_status refuse_day_numbers(const chooser *c, size_t at)
{
    const double day_of_1970 = 25569, day_of_2100 = 73051, largest = c->sample.columns[at].largest;
    if ((largest < day_of_1970 && !tc_text_starts_with(name_of(c, at), "dat")) ||
        largest >= day_of_2100) {
        return TC_OK;
    }
    return TC_BAD_LINE(c->input, c->layout->header.line,
                       "times such as %g in column '%s' look like a spreadsheet's day numbers; "
                       "save them as dates, or use --precision s if they are seconds",
                       largest, tc_map_text(&c->layout->names, at));
}

static const tc_sampled_column *part_at(const chooser *c, size_t place)
{
    return &c->sample.columns[c->layout->time.cells[place]];
}

static bool holds_years(const tc_sampled_column *column)
{
    return tc_sampled_is_numeric(column) && column->smallest >= 1678 && column->largest <= 2261;
}

/* How many of the cells make the date. */
static size_t describe_date(chooser *c)
{
    tc_csv_time *form = &c->layout->time;
    if (!holds_years(part_at(c, 0))) {
        return tc_sampled_holds_dates(part_at(c, 0)) ? 1 : TC_MIN(form->count, (size_t)3);
    }
    form->has_day_of_year =
        form->count > 1 && (part_at(c, 1)->largest > 12 ||
                            tc_text_is_among(name_of(c, form->cells[1]), year_day_names));
    size_t count = form->has_day_of_year ? 1 : TC_MIN(form->count, (size_t)3);
    form->text_ending = count == 1 ? " 1 1" : count == 2 ? " 1" : NULL;
    return count;
}

static void describe_clock(chooser *c, size_t hour_at)
{
    tc_csv_time *form = &c->layout->time;
    const tc_sampled_column *hours = part_at(c, hour_at);
    if (hour_at + 1 < form->count) {
        return;
    }
    form->clock = hours->largest > 2400 ? TC_CLOCK_HHMMSS
                  : hours->largest >= 100 || tc_text_is(name_of(c, form->cells[hour_at]), "hhmm")
                      ? TC_CLOCK_HHMM
                  : hours->largest >= 24 && hours->smallest >= 1 ? TC_CLOCK_HOUR_COUNT
                                                                 : TC_CLOCK_PARTS;
    if (form->clock == TC_CLOCK_HOUR_COUNT) {
        TC_NOTE(&c->layout->notes,
                "the hours in '%.*s' are added to the date, so hour 24 is the next day's midnight",
                TC_QUOTE(name_of(c, form->cells[hour_at])));
    }
}

static tc_status describe(chooser *c)
{
    tc_csv_time *form = &c->layout->time;
    const tc_sampled_column *first = part_at(c, 0);
    int64_t precision_ns = c->options->precision_ns;
    bool is_year = precision_ns == 0 && holds_years(first) &&
                   tc_text_is_among(name_of(c, form->cells[0]), year_names);
    form->text_count = form->count;
    if (form->count == 1 && !is_year && tc_sampled_is_numeric(first) &&
        (precision_ns != 0 || !tc_sampled_holds_dates(first))) {
        TC_TRY(precision_ns == 0 ? refuse_day_numbers(c, form->cells[0]) : TC_OK);
        form->unix_unit_ns =
            precision_ns != 0 ? precision_ns : tc_cell_unix_time_unit(first->largest);
        return TC_OK;
    }
    size_t date_count = describe_date(c), hour_at = date_count + form->has_day_of_year;
    if (form->has_day_of_year ||
        (hour_at < form->count && tc_sampled_is_numeric(part_at(c, hour_at)))) {
        form->text_count = date_count;
    }
    if (hour_at < form->count && form->text_count == date_count) {
        describe_clock(c, hour_at);
    }
    return TC_OK;
}

/* Finds "GMT+02:00", "UTC" and the like in a name. */
static bool find_offset(tc_bytes name, int32_t *offset_s)
{
    for (size_t at = 0; at < name.len; at++) {
        tc_cursor in = tc_cursor_over(tc_bytes_at(name.data + at, name.len - at));
        if ((at == 0 || !tc_is_letter(name.data[at - 1])) &&
            (tc_text_starts_with(in.rest, "utc") || tc_text_starts_with(in.rest, "gmt")) &&
            tc_time_read_offset(&in, offset_s)) {
            tc_text_skip_spaces(&in);
            return *offset_s != 0 || tc_text_peek(&in) < 0 ||
                   strchr("+-", tc_text_peek(&in)) == NULL || tc_time_read_offset(&in, offset_s);
        }
    }
    return false;
}

/* Finds a zone's short name. One for winter often stands for the whole year. */
static const char *find_short_zone(tc_bytes name)
{
    static const char *const zones[][2] = {
        {"CET|MEZ|MET", "CET"},   {"EET", "EET"},    {"CEST|MESZ", "+02:00"},
        {"BST", "Europe/London"}, {"EST", "-05:00"}, {"EDT", "-04:00"},
        {"CDT", "-05:00"},        {"MST", "-07:00"}, {"MDT", "-06:00"},
        {"PST", "-08:00"},        {"PDT", "-07:00"}, {"AEST", "+10:00"},
        {"JST", "+09:00"}};
    for (tc_cursor in = tc_cursor_over(name); in.rest.len > 0; tc_cursor_u8(&in)) {
        tc_bytes word = tc_text_letters(&in);
        for (size_t i = 0; i < TC_COUNT(zones) && word.len > 2 && word.data[1] <= 'Z'; i++) {
            if (tc_text_is_among(word, zones[i][0])) {
                return zones[i][1];
            }
        }
    }
    return NULL;
}

static void look_for_offsets(chooser *c)
{
    tc_csv_layout *layout = c->layout;
    for (size_t i = 0; i < layout->time.count && !layout->names_offset; i++) {
        layout->names_offset = find_offset(name_of(c, layout->time.cells[i]), &layout->offset_s);
        layout->named_zone = layout->named_zone != NULL
                                 ? layout->named_zone
                                 : find_short_zone(name_of(c, layout->time.cells[i]));
    }
    for (size_t i = 0; i < c->sample.width && layout->time.count == 1 &&
                       part_at(c, 0)->date_times > 0 && !layout->names_offset;
         i++) {
        const tc_sampled_column *column = &c->sample.columns[i];
        if (layout->roles[i] == TC_ROLE_VALUE && column->offsets > 0 &&
            column->offsets == column->filled) {
            TC_NOTE(&layout->notes,
                    "'%.*s' holds offsets, which are not used; if the times are local ones, use "
                    "--time '%.*s' --time '%.*s'",
                    TC_QUOTE(name_of(c, i)), TC_QUOTE(name_of(c, layout->time.cells[0])),
                    TC_QUOTE(name_of(c, i)));
            return;
        }
    }
}

/* A column of whole numbers with few values, such as a meter's, may be what rows differ in. */
static void explain_repeats(chooser *c)
{
    tc_sample_key key = time_key(c, c->context);
    size_t repeats = tc_csv_sample_repeats(&c->sample, key);
    tc_buf *advice = &c->layout->repeats_advice;
    for (size_t i = 0; i < TC_MIN(c->sample.width, (size_t)MOST_COMPARED_COLUMNS) &&
                       3 * repeats >= c->sample.rows && advice->len == 0;
         i++) {
        const tc_sampled_column *column = &c->sample.columns[i];
        if (c->layout->roles[i] == TC_ROLE_VALUE && column->integers == c->sample.rows &&
            tc_csv_sample_repeats(&c->sample, tc_csv_sample_extend_key(&c->sample, key, i)) == 0 &&
            2 * tc_csv_sample_repeats(
                    &c->sample, tc_csv_sample_extend_key(&c->sample, (tc_sample_key){0}, i)) >=
                c->sample.rows) {
            bool is_daily = c->layout->time.count == 1 && part_at(c, 0)->date_times == 0 &&
                            c->layout->time.unix_unit_ns == 0;
            tc_buf_printf(advice,
                          "'%.*s' tells the rows apart: if it names their source, use --tag '%.*s'",
                          TC_QUOTE(name_of(c, i)), TC_QUOTE(name_of(c, i)));
            if (is_daily && column->largest <= 25) {
                tc_buf_printf(advice, ", and if it is the hour, --time '%.*s' --time '%.*s'",
                              TC_QUOTE(name_of(c, c->layout->time.cells[0])),
                              TC_QUOTE(name_of(c, i)));
            }
        }
    }
}

static tc_status choose(chooser *c)
{
    if (c->sample.rows == 0) {
        return TC_FAIL(TC_ERR_INVALID, "%s has a header and no rows", c->input->name);
    }
    find_context(c);
    TC_TRY(c->layout->time.count == 0 ? choose_columns(c) : TC_OK);
    for (size_t i = 0; i < c->sample.width; i++) {
        c->layout->has_numbers |=
            c->layout->roles[i] != TC_ROLE_TIME &&
            c->sample.columns[i].numbers + c->sample.columns[i].with_digits > 0;
    }
    if (c->layout->time.count > 0) {
        TC_TRY(describe(c));
        look_for_offsets(c);
        explain_repeats(c);
    }
    return TC_OK;
}

tc_status tc_csv_time_choose(tc_input *input, const tc_read_options *options, tc_csv_layout *layout)
{
    chooser c = {input, options, .layout = layout};
    tc_csv csv = {0};
    tc_status status = tc_csv_layout_start(layout, input, &csv);
    TC_THEN(status, tc_csv_sample_take(&csv, layout->names.keys.count, &c.sample));
    TC_THEN(status, choose(&c));
    tc_csv_sample_free(&c.sample);
    tc_csv_free(&csv);
    return status;
}
