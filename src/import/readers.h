#pragma once

/* A reader for each format. They overwrite the text that they are given. Private to this folder. */

#include "base/text_file.h"
#include "import/draft.h"
#include "plan/plan.h"

typedef bool dump_reader(struct draft *draft, char *text, GError **error);
dump_reader read_ibnetdiscover, read_port_list, read_lst, read_db_csv, read_topology_json,
	read_iblinkinfo, read_net_dump;

/* These add to a draft that has its nodes already. */
dump_reader read_net_dump_ext, read_cables;

typedef bool plan_reader(struct plan *plan, const char *path, char *text, GError **error);
plan_reader read_topology_plan, read_csv_plan;
/* Takes ownership of the workbook. */
bool read_workbook_plan(struct plan *plan, struct workbook *book, GError **error);

/* Sets the end's port, and its part if the text names one: "17", "Port 17", "17/1", "mlx5_0/P1". */
bool parse_plan_port(struct plan *plan, const char *text, struct plan_end *end);
/* Unix time of a date in strptime()'s `format`, in UTC unless an offset follows; or 0. */
int64_t parse_dump_time(const char *text, const char *format);
/* The time in the comments that open ibdiagnet's files, or 0. */
int64_t banner_time(const char *text);

#define DAMAGED_LINE "the line is damaged or breaks off, and was left out"
#define NO_CLOSING_LINE "the file is cut short: it lacks its 'File closed' line"

/* Whether the text opens as ibdiagnet's files do, but does not end so. */
bool lacks_closing_line(const char *text);
/* Like draft_note_shortfall(), for a file that adds to a finished snapshot. */
void note_shortfall_in(struct fabric *fabric, const char *path, unsigned line, const char *cause);
/* From the words of infiniband-diags or ibdiagnet; 0 for any other. */
unsigned port_state_from_word(const char *word);
unsigned physical_state_from_word(const char *word);

/* Formats differ in their words for node types, but not in how those begin. */
static inline enum node_type node_type_from_initial(char initial)
{
	initial = g_ascii_toupper(initial);
	return initial == 'S' ? NODE_SWITCH : initial == 'R' ? NODE_ROUTER : NODE_ADAPTER;
}
