#pragma once

#include <glib.h>

/* Makes `each` a pointer to every item of a GPtrArray, which must not change meanwhile. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared here. */
#define for_each_item(type, array, each)                                        \
	for (type **each##_at = (type **)(array)->pdata, *each;                 \
	     each##_at && each##_at < (type **)(array)->pdata + (array)->len && \
	     (each = *each##_at);                                               \
	     each##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */
