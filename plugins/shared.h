#pragma once

/* What the shipped plugins have in common. */

#include <ctype.h>
#include <ibvet/plugin.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(*(array)))

/* Errors come in bursts, so a shorter time is given the allowance of this many seconds. */
#define SHORTEST_SECONDS 60.0

static inline void set_string(struct ibvet_scan *scan, uint32_t port, const char *name,
			      const char *text)
{
	scan->api->set_text(scan, port, name, text, strlen(text));
}

/* The port through which to ask about the whole node, or IBVET_NONE. */
static inline uint32_t addressable_port(struct ibvet_scan *scan, const struct ibvet_node *node)
{
	if (node->type == IBVET_SWITCH)
		return node->first_port;
	for (uint32_t index = node->first_port + 1; index <= node->first_port + node->port_count;
	     index++) {
		struct ibvet_port port = ibvet_port_at(scan, index);

		if (port.is_up && port.lid && port.peer != IBVET_NONE)
			return index;
	}
	return IBVET_NONE;
}

static inline bool is_cabled(const struct ibvet_port *port)
{
	return port->is_up && port->peer != IBVET_NONE && !port->is_internal;
}

/* What the rules say of "effective_ber", say, at this port's speed. */
static inline double ber_setting(struct ibvet_scan *scan, const struct ibvet_port *port,
				 const char *kind)
{
	char key[48];

	snprintf(key, sizeof(key), "%s_%s", kind, port->speed);
	for (char *letter = key; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return scan->api->get_setting(scan, "phy", key);
}

static inline bool leaves_limit_to_device(struct ibvet_scan *scan, const struct ibvet_port *port,
					  const char *kind)
{
	return ber_setting(scan, port, kind) < 0;
}

/* `level` is "warning" or "error". Only switches tell, so an adapter takes its switch's. */
static inline double device_limit(struct ibvet_scan *scan, const struct ibvet_port *port,
				  const char *kind, const char *level)
{
	char name[48];

	snprintf(name, sizeof(name), "%s_%s_limit", kind, level);

	double own = scan->api->get_number(scan, ibvet_node_at(scan, port->node).first_port, name);

	if (!isnan(own) || port->peer == IBVET_NONE)
		return own;
	return scan->api->get_number(
		scan, ibvet_node_at(scan, ibvet_port_at(scan, port->peer).node).first_port, name);
}

/* Infinite if there is none. */
static inline double ber_limit(struct ibvet_scan *scan, const struct ibvet_port *port,
			       const char *kind)
{
	double limit = ber_setting(scan, port, kind);

	if (limit < 0)
		limit = device_limit(scan, port, kind, "warning");
	return isnan(limit) ? INFINITY : limit;
}

/* Whether so many errors in so long prove a bit error rate above the limit. */
static inline bool exceeds(struct ibvet_scan *scan, const struct ibvet_port *port, double errors,
			   double seconds, double limit)
{
	return port->gbps > 0 && errors >= scan->api->get_setting(scan, "phy", "least_errors") &&
	       errors > limit * port->gbps * 1e9 * fmax(seconds, SHORTEST_SECONDS);
}
