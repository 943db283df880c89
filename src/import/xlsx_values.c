#include "import/xlsx_values.h"

#include "base/text_file.h"

#include <math.h>
#include <string.h>

/* ECMA-376, part 1, 18.8.30. Those from 27 on are East Asian. */
enum number_style style_of_builtin_format(unsigned id)
{
	if (id == 17)
		return STYLE_MONTH_AND_YEAR;
	return (id >= 14 && id <= 16) || id == 22 || (id >= 27 && id <= 31) || id == 36 ||
			       (id >= 50 && id <= 58)
		       ? STYLE_DATE
		       : STYLE_NUMBER;
}

enum number_style style_of_format(const char *code)
{
	g_autofree char *bare = g_regex_replace_literal(PATTERN("\"[^\"]*\"?|\\[[^]]*]?|[\\\\_*]."),
							code, -1, 0, "", 0, NULL);

	if (!bare || !strpbrk(bare, "mM"))
		return STYLE_NUMBER;
	if (strpbrk(bare, "dD"))
		return STYLE_DATE;
	return strpbrk(bare, "yY") ? STYLE_MONTH_AND_YEAR : STYLE_NUMBER;
}

static struct label date_label(unsigned days, enum number_style style, bool counts_from_1904)
{
	GDate date;

	g_date_clear(&date, 1);
	if (counts_from_1904)
		g_date_set_dmy(&date, 1, G_DATE_JANUARY, 1904);
	else
		g_date_set_dmy(&date, 30, G_DATE_DECEMBER, 1899);
	g_date_add_days(&date, days);

	unsigned year = g_date_get_year(&date), month = g_date_get_month(&date);

	if (style == STYLE_MONTH_AND_YEAR && g_date_get_day(&date) == 1)
		return label_printf(
			"%.3s-%02u",
			&"JanFebMarAprMayJunJulAugSepOctNovDec"[(size_t)3 * (month - 1)],
			year % 100);
	return label_printf("%u-%02u-%02u", year, month, g_date_get_day(&date));
}

struct label xlsx_number_label(const char *value, enum number_style style, bool counts_from_1904)
{
	double number = g_ascii_strtod(value, NULL);
	struct label label;

	/* A small number is a port that was typed into a cell which once held a date. */
	if (style != STYLE_NUMBER && number > 366 && number < 1e6)
		return date_label((unsigned)number, style, counts_from_1904);
	/* A spreadsheet keeps 15 digits, so a longer number must not pass for a GUID. */
	g_ascii_formatd(label.text, sizeof(label.text), fabs(number) < 1e15 ? "%.15g" : "%.5E",
			number);
	return label;
}

char *xlsx_plain_text(const char *text)
{
	char *plain =
		strpbrk(text, "\xc2\xe2\xef") || strstr(text, "_x00")
			? g_regex_replace_literal(
				  PATTERN("\\xc2\\xa0|\\xe2\\x80\\x8b|\\xef\\xbb\\xbf|_x000[9AD]_"),
				  text, -1, 0, " ", 0, NULL)
			: NULL;

	return g_strstrip(plain ?: g_strdup(text));
}
