/* What keeps a device from answering: a wrong key, or being busy. */
#pragma once

#include "shared.h"

/* `end_port` holds the keys. A wrong one is counted, and the request is to be dropped. */
bool has_wrong_key(const struct packet *request, struct port *end_port);
/* Whether the reply to this request is to say busy. */
bool is_busy(const struct packet *request, struct port *target);
