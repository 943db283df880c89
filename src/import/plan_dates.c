#include "import/plan_dates.h"

#include "base/text_file.h"
#include "fabric/cages.h"

#include <string.h>

#define MONTHS "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"

struct date {
	unsigned month, day, year; /* the year is 0 if it is not shown */
};

static unsigned month_number(const char *name)
{
	static const char months[] = MONTHS;

	return (strcasestr(months, name) - months) / 4 + 1;
}

/* In "1/2/2024" the first number is called the month, whichever it is. */
static bool parse_date(const char *text, struct date *date)
{
	g_auto(GStrv) groups = pattern_match(
		PATTERN("^(?:(\\d{4})[-/](\\d\\d?)[-/](\\d\\d?)|(\\d\\d?)[-/.](\\d\\d?)[-/"
			".](\\d{4})|"
			"(\\d\\d?)(?:-|\\.? )(" MONTHS ")(?:[- ](\\d\\d|\\d{4}))?|(" MONTHS
			")[- ](\\d\\d?))(?:[ T]0?0:00(?::00)?Z?)?$"),
		text);
	unsigned numbers[12];

	if (!groups)
		return false;
	for (size_t i = 1; i < G_N_ELEMENTS(numbers); i++)
		numbers[i] = g_ascii_isalpha(*groups[i]) ? month_number(groups[i])
							 : digits_value(groups[i]);
	if (*groups[1])
		*date = (struct date){ numbers[2], numbers[3], numbers[1] };
	else if (*groups[4])
		*date = (struct date){ numbers[4], numbers[5], numbers[6] };
	else if (*groups[7])
		*date = (struct date){ numbers[8], numbers[7], numbers[9] };
	else
		*date = (struct date){ numbers[10], numbers[11], 0 };
	return true;
}

bool read_date_as_port(const char *text, struct date_readings *readings)
{
	struct date date;
	struct label *labels = readings->labels;

	if (strlen(text) < strlen("1-Jan") || !parse_date(text, &date))
		return false;

	unsigned year = date.year % 100;

	*readings = (struct date_readings){ .tells_order = date.month <= 12 && date.day <= 12 };
	if (year >= 1 && year <= 4) { /* the last number of "1/17/2" */
		labels[ORDER_MONTH_FIRST] = label_printf("%u/%u/%u", date.month, date.day, year);
		labels[ORDER_DAY_FIRST] = label_printf("%u/%u/%u", date.day, date.month, year);
		labels[ORDER_YEAR_FIRST] = label_printf("%u/%u/%u", year, date.month, date.day);
		return true;
	}
	labels[ORDER_MONTH_FIRST] = label_printf("%u/%u", date.month, date.day);
	labels[ORDER_DAY_FIRST] = label_printf("%u/%u", date.day, date.month);
	labels[ORDER_YEAR_FIRST] = labels[ORDER_MONTH_FIRST];
	/* No month has 33 days, so "1/33" becomes January 1933 or 2033. */
	if (year > 31 && date.day == 1) {
		readings->tells_order = false;
		labels[ORDER_YEAR_FIRST] = label_printf("%u/%u", date.month, year);
		if (date.year < 2000)
			labels[ORDER_MONTH_FIRST] = labels[ORDER_DAY_FIRST] =
				labels[ORDER_YEAR_FIRST];
	}
	return true;
}

static bool has_label(const struct fabric *fabric, uint32_t node, const char *label)
{
	return node_at(fabric, node)->type == NODE_SWITCH &&
	       (port_by_label(fabric, node, label) != NONE ||
		port_by_chip_label(fabric, node, label) != NONE);
}

static bool some_switch_has_label(const struct fabric *fabric, const char *label)
{
	for_each_node(fabric, node)
		if (has_label(fabric, node, label))
			return true;
	return false;
}

void keep_readings_that_fit(struct date_readings *readings, const struct fabric *fabric,
			    uint32_t node)
{
	for (int order = 0; order < ORDER_COUNT; order++)
		if (!has_label(fabric, node, readings->labels[order].text))
			*readings->labels[order].text = '\0';
}

void keep_readings_of_any_switch(struct date_readings *readings, const struct fabric *fabric,
				 GHashTable *answers)
{
	for (int order = 0; order < ORDER_COUNT; order++) {
		char *label = readings->labels[order].text;

		if (!g_hash_table_contains(answers, label))
			g_hash_table_insert(answers, g_strdup(label),
					    GUINT_TO_POINTER(some_switch_has_label(fabric, label)));
		if (!g_hash_table_lookup(answers, label))
			*label = '\0';
	}
}

unsigned orders_that_fit(const struct date_readings *readings)
{
	unsigned orders = 0;

	for (int order = 0; order < ORDER_COUNT; order++)
		orders |= *readings->labels[order].text ? 1U << order : 0;
	return orders;
}

static const char *common_label(const struct date_readings *readings, unsigned orders)
{
	const char *found = NULL;

	for (int order = 0; order < ORDER_COUNT; order++) {
		const char *label = readings->labels[order].text;

		if (!(orders & 1U << order) || !*label)
			continue;
		if (found && strcmp(found, label) != 0)
			return NULL;
		found = label;
	}
	return found;
}

const char *only_reading(const struct date_readings *readings, unsigned orders)
{
	const char *label = common_label(readings, ~0U);

	return label || !readings->tells_order ? label : common_label(readings, orders);
}
