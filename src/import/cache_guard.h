#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether libibnetdisc can be trusted with these bytes as an `ibnetdiscover --cache` file. */
bool cache_is_safe(const uint8_t *bytes, size_t length);
