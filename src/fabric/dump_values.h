#pragma once

/* The values in which a snapshot keeps what ibdiagnet said of it. */

/*
 * A row of an ERRORS_ or WARNINGS_ section of a db_csv, as "SECTION,EVENT,summary". The name
 * ends in a number. A row that names no node is kept on any port, under the second name.
 */
#define VALUE_EVENT "ibdiagnet_event"
#define VALUE_FABRIC_EVENT "ibdiagnet_fabric_event"
