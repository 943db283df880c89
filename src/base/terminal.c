#include "base/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
	LOG_WIDTH = 100,
	NARROWEST = 40,
	WIDEST = 120,
	LOWEST = 24,
	LOG_PERIOD_US = 10000000
};

static bool progress_is_on_screen, progress_is_off;

static bool is_smart_terminal(FILE *stream)
{
	return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

struct text_style terminal_style(FILE *stream)
{
	const char *no_colour = g_getenv("NO_COLOR");
	struct winsize size;

	if (!isatty(fileno(stream)) || ioctl(fileno(stream), TIOCGWINSZ, &size) || !size.ws_col)
		size = (struct winsize){ .ws_row = LOWEST + 1, .ws_col = LOG_WIDTH };
	return (struct text_style){
		.width = CLAMP(size.ws_col, NARROWEST, WIDEST),
		.height = MAX(size.ws_row, LOWEST) - 1, /* and the prompt */
		.colour = is_smart_terminal(stream) && !(no_colour && *no_colour),
	};
}

bool progress_is_quiet(void)
{
	return progress_is_off;
}

void progress_set_quiet(bool quiet)
{
	progress_is_off = quiet;
}

void progress_show(const char *format, ...)
{
	static int64_t next_log_us;
	va_list args;

	if (progress_is_off)
		return;
	va_start(args, format);
	g_autofree char *line = g_strdup_vprintf(format, args);
	va_end(args);
	if (is_smart_terminal(stderr)) {
		fprintf(stderr, "\r%.*s\033[K", terminal_style(stderr).width - 1, line);
		progress_is_on_screen = true;
	} else if (g_get_monotonic_time() >= next_log_us) {
		fprintf(stderr, "%s\n", line);
		next_log_us = g_get_monotonic_time() + LOG_PERIOD_US;
	}
}

void progress_end(void)
{
	if (progress_is_on_screen)
		fputs("\r\033[K", stderr);
	progress_is_on_screen = false;
}
