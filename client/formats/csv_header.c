#include "client/formats/csv_header.h"

#include "base/number.h"
#include "client/formats/cell.h"

enum {
    MAX_BROKEN_RECORDS = 3,
    MAX_JUDGED_CELLS = 64 /* the bits of a mask */
};

/* What one record holds. Each mask has a bit for each of the first cells. */
typedef struct {
    uint64_t line, last_line;
    size_t count, used; /* cells, and those up to the last that is not empty */
    uint64_t dates, numbers, time_names;
    int naming; /* how well it would name columns */
    bool broken, comment;
} record;

typedef struct {
    record items[TC_CSV_SAMPLE_ROWS];
    size_t count;
} sample;

tc_status tc_csv_start_at(tc_input *input, char separator, uint64_t line, tc_csv *csv)
{
    csv->input = input;
    csv->separator = separator;
    TC_TRY(tc_input_rewind(input));
    for (tc_bytes text = tc_bytes_text(""); input->line + 1 < line && text.data != NULL;) {
        TC_TRY(tc_input_line(input, &text));
    }
    return TC_OK;
}

bool tc_csv_sounds_like_time(tc_bytes name)
{
    static const char *const starts[] = {"time",  "_time", "date", "epoch", "unix",
                                         "datum", "zeit",  "tijd", "fecha"};
    bool found = tc_text_is(name, "t") || tc_text_is(name, "ts");
    for (size_t i = 0; i < TC_COUNT(starts); i++) {
        found |= tc_text_starts_with(name, starts[i]);
    }
    for (size_t at = 0; at < name.len; at++) {
        found |= tc_text_starts_with(tc_bytes_at(name.data + at, name.len - at), "timestamp");
    }
    return found;
}

static bool is_unit_or_type(tc_bytes cell)
{
    static const char *const words[] = {"s",     "ms",     "utc",    "c",    "f",    "k",    "v",
                                        "w",     "kw",     "wh",     "kwh",  "hz",   "pa",   "hpa",
                                        "m",     "mm",     "m3",     "kg",   "ppm",  "bpm",  "degc",
                                        "float", "double", "string", "long", "unit", "units"};
    static const char *const starts[] = {"[",   "(",    "%",   "\xc2\xb0", "m/",
                                         "km/", "yyyy", "hh:", "-"};
    bool found = false;
    for (size_t i = 0; i < TC_COUNT(words); i++) {
        found |= tc_text_is(cell, words[i]);
    }
    for (size_t i = 0; i < TC_COUNT(starts); i++) {
        found |= tc_text_starts_with(cell, starts[i]);
    }
    return found;
}

static void judge_cell(const tc_csv *csv, size_t at, record *r)
{
    tc_bytes cell = csv->cells.items[at];
    tc_cell_time time;
    tc_value value;
    bool number = tc_cell_number_with_either_mark(cell, &value);
    bool date = !number && tc_cell_date(cell, TC_ORDER_UNKNOWN, &time), repeated = false;
    for (size_t i = 0; i < at; i++) {
        repeated |= tc_bytes_equal(csv->cells.items[i], cell);
    }
    uint64_t bit = (uint64_t)1 << at;
    r->numbers |= number ? bit : 0;
    r->dates |= date ? bit : 0;
    r->time_names |= tc_csv_sounds_like_time(cell) ? bit : 0;
    r->naming += number || date || is_unit_or_type(cell) ? 1 : repeated ? 3 : 4;
}

static record judge(const tc_csv *csv)
{
    record r = {csv->line, csv->input->line, csv->cells.count,
                .comment = tc_text_starts_with(csv->cells.items[0], "#")};
    for (size_t at = 0; at < csv->cells.count; at++) {
        r.used = csv->cells.items[at].len > 0 ? at + 1 : r.used;
        if (csv->cells.items[at].len > 0 && at < MAX_JUDGED_CELLS) {
            judge_cell(csv, at, &r);
        }
    }
    r.naming += r.time_names != 0 && r.used > 1 ? 7 : 0;
    return r;
}

static tc_status take_sample(tc_input *input, char separator, uint64_t line, sample *s)
{
    tc_csv csv = {0};
    tc_status status = tc_csv_start_at(input, separator, line, &csv);
    size_t widest = 0;
    s->count = 0;
    for (size_t broken = 0;
         status == TC_OK && s->count < TC_CSV_SAMPLE_ROWS && broken < MAX_BROKEN_RECORDS;) {
        /* A title may have stray quotes. In a row, the reader meets the failure again. */
        uint64_t next = input->line + 1;
        if (tc_csv_next(&csv) != TC_OK) {
            s->items[s->count++] = (record){next, input->line, .broken = true};
            broken++;
        } else if (csv.cells.count > 0) {
            s->items[s->count++] = judge(&csv);
            widest = TC_MAX(widest, csv.cells.count);
        } else {
            break;
        }
    }
    for (size_t i = 0; separator == TC_TRANSCRIPT_SEPARATOR && i < s->count; i++) {
        s->items[i].count = widest;
    }
    tc_csv_free(&csv);
    return status;
}

/* A time and a value are the least that a row has. */
static int likeness_to_row(const record *r)
{
    int values = __builtin_popcountll(r->dates | r->numbers);
    return r->count < 2 ? 0 : TC_MIN(values, 2) + 2 * (r->dates != 0);
}

/* The last record of the kind that most of the data is. NULL if none has a number or a date. */
static const record *find_model(const sample *s)
{
    const record *model = NULL;
    int best = 1;
    for (const record *r = s->items; r < s->items + s->count; r++) {
        int alike = 0;
        for (const record *other = s->items; other <= r; other++) {
            alike +=
                other->count == r->count && other->dates == r->dates ? likeness_to_row(other) : 0;
        }
        if (alike >= best && likeness_to_row(r) > 0) {
            model = r;
            best = alike;
        }
    }
    return model;
}

/* The bit of the model's first date, or else of its first number. */
static uint64_t key_of(const record *model)
{
    uint64_t mask = model->dates != 0 ? model->dates : model->numbers;
    return mask & (0 - mask);
}

static bool is_like(const record *r, const record *model)
{
    return r->count > 1 && ((model->dates != 0 ? r->dates : r->numbers) & key_of(model)) != 0;
}

static bool omits_row_name(const record *r, const record *model)
{
    uint64_t key = key_of(model);
    return r->count + 1 == model->count && (r->time_names & key >> 1) != 0 &&
           (r->time_names & key) == 0;
}

static bool fits(const record *r, const record *model)
{
    return (r->count >= model->used && r->used <= model->count) || omits_row_name(r, model);
}

/* A row that lacks the model's key must not displace the names above it. */
static bool is_row_under(const record *r, const record *names)
{
    return names != NULL && !names->comment && (names->dates | names->numbers) == 0 &&
           (r->dates | r->numbers) != 0 && r->count == names->count && r->used <= names->used;
}

/* Of equals, the first wins, because units follow names; but not across an empty line. */
static const record *find_names(const sample *s, const record *model)
{
    const int fitting = 1000, uncommented = 500;
    const record *names = NULL;
    int best = 0;
    for (const record *r = s->items; r < model && !(is_like(r, model) && r->used > 1); r++) {
        if (is_like(r, model) || (is_row_under(r, names) && r->count == model->count) ||
            r->count < 2 || (r->used < 2 && r->time_names == 0)) {
            continue;
        }
        bool is_prose = r->comment || r->used < 2;
        int score = r->naming + fitting * fits(r, model) + uncommented * !is_prose;
        if (score > best || (score == best && r->line > r[-1].last_line + 1)) {
            names = r;
            best = score;
        }
    }
    return names;
}

/* A title can have a date just where the rows do. Then the names come after it: they sound like a
 * time there, or what stands above them has another width than the rows. */
static const record *find_names_after_title(const sample *s, const record *model)
{
    enum {
        MOST_TITLES = 8
    };
    size_t titles = 0;
    bool differ = true;
    for (const record *r = s->items; r < model && titles <= MOST_TITLES; r++) {
        if (is_like(r, model)) {
            titles++;
            differ &= r->count != model->count;
        } else if (titles > 0 && (r->dates | r->numbers) == 0 && r->used > 1 && !r->comment &&
                   fits(r, model) && (differ || (r->time_names & key_of(model)) != 0)) {
            return r;
        }
    }
    return NULL;
}

/* Settings such as "time zone, UTC" can look like names. Then others with numbers follow, and the
 * names stand right above the rows. */
static const record *find_names_after_settings(const record *names, const record *model)
{
    bool has_numbers = false;
    const record *r = names + 1;
    for (; r + 1 < model && !is_like(r, model) && !is_like(r + 1, model); r++) {
        has_numbers |= r->numbers != 0;
    }
    return has_numbers && (r->dates | r->numbers) == 0 && fits(r, model) &&
                   (r->time_names & key_of(model)) != 0
               ? r
               : NULL;
}

static const record *choose_names(const sample *s, const record *model)
{
    const record *names = find_names(s, model);
    bool convinces = names != NULL && fits(names, model) && (names->dates | names->numbers) == 0 &&
                     names->used >= model->used;
    const record *later =
        convinces ? find_names_after_settings(names, model) : find_names_after_title(s, model);
    return later != NULL ? later : names;
}

/* Places the header in the sample, and returns how much like a table that makes it. */
static size_t place(const sample *s, bool given, tc_csv_header *header)
{
    const record *model = find_model(s), *end = s->items + s->count, *first = s->items;
    if (model == NULL) {
        header->line = s->count > 0 ? first->line : 0;
        header->rows_line = s->count > 0 ? first->last_line + 1 : 1;
        return s->count > 0 && first->count > 1;
    }
    const record *names = given ? first : choose_names(s, model);
    first = names != NULL ? names + 1 : first;
    while (first < model && !first->broken &&
           (first->comment ? !is_like(first, model) : (first->dates | first->numbers) == 0)) {
        first++;
    }
    header->line = names != NULL ? names->line : 0;
    header->rows_line = first < end ? first->line : end[-1].last_line + 1;
    header->other_lines = (size_t)(first - s->items) - (names != NULL);
    header->width = model->count;
    header->omits_row_name = names != NULL && omits_row_name(names, model);
    size_t score = 1;
    for (const record *r = first; r < end; r++) {
        score += (size_t)likeness_to_row(r);
    }
    return score * (names != NULL && fits(names, model) ? 4 : 2);
}

/* Excel's first line, such as sep=; which may be quoted or padded. Zero if there is none. */
static char declared_separator(tc_bytes line)
{
    tc_cursor in = tc_cursor_over(line);
    tc_text_accept(&in, '"');
    bool declares = tc_text_is(tc_text_letters(&in), "sep") && tc_text_accept(&in, '=');
    return (char)(declares && in.rest.len > 0 && in.rest.data[0] != '"' ? in.rest.data[0] : 0);
}

static tc_status try_separators(tc_input *input, uint64_t given_line, sample *s,
                                tc_csv_header *header)
{
    tc_bytes line;
    TC_TRY(tc_input_rewind(input));
    TC_TRY(tc_input_line(input, &line));
    char declared[] = {declared_separator(line.len > 0 ? line : tc_bytes_text("")), 0};
    uint64_t from = given_line > 0 ? given_line : declared[0] != 0 ? 2 : 1;
    if (input->counts != TC_COUNTS_LINES) {
        declared[0] = TC_TRANSCRIPT_SEPARATOR;
    }
    size_t best = 0;
    /* Decimal commas can make a comma look regular too, so it wins no tie. */
    for (const char *each = declared[0] != 0 ? declared : "\t;|,"; *each != '\0'; each++) {
        tc_csv_header tried = {.separator = *each};
        TC_TRY(take_sample(input, *each, from, s));
        size_t score = place(s, given_line > 0, &tried);
        if (score > best || best == 0) {
            *header = tried;
            best = score;
        }
    }
    return TC_OK;
}

tc_status tc_csv_header_find(tc_input *input, uint64_t given_line, tc_csv_header *header)
{
    sample *s;
    TC_TRY(TC_NEW(s, 1));
    tc_status status = try_separators(input, given_line, s, header);
    free(s);
    return status;
}
