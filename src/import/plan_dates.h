#pragma once

/* Ports such as 1/17, of which a spreadsheet has made dates. */

#include "fabric/fabric.h"

/* In which order the spreadsheet took the numbers that were typed. */
enum date_order {
	ORDER_MONTH_FIRST,
	ORDER_DAY_FIRST,
	ORDER_YEAR_FIRST,
	ORDER_COUNT
};

struct date_readings {
	struct label
		labels[ORDER_COUNT]; /* what was typed, in each order; "" if it cannot be that */
	bool tells_order; /* either number may be the month, so the spreadsheet used its own order
			   */
};

/* False if the text is no date. */
bool read_date_as_port(const char *text, struct date_readings *readings);
/* Clears the readings that name no port of the node. */
void keep_readings_that_fit(struct date_readings *readings, const struct fabric *fabric,
			    uint32_t node);
/* The same for a switch that is not found. `answers` owns its keys, and remembers each label. */
void keep_readings_of_any_switch(struct date_readings *readings, const struct fabric *fabric,
				 GHashTable *answers);
/* Returns a bit for each order that has a reading. */
unsigned orders_that_fit(const struct date_readings *readings);
/* Returns the one label that is left, if need be with the help of the sheet's `orders`; or NULL. */
const char *only_reading(const struct date_readings *readings, unsigned orders);
