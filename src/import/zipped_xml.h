#pragma once

/* XML files inside a zip file, parsed as streams. Nothing is unpacked to disk. */

#include <glib.h>
#include <stdbool.h>

enum {
	MAX_UNPACKED_XML_BYTES = 512 << 20
};

/* Names come without their namespace's prefix. `text` is what the element holds after its last
 * child. */
struct xml_handler {
	void (*start)(void *data, const char *name, const char **keys, const char **values);
	bool (*end)(void *data, const char *name, const char *text, GError **error);
};

/* Returns the handler for a file in the zip, or NULL to pass over it. */
typedef const struct xml_handler *xml_chooser(void *data, const char *member);

bool zipped_xml_read(const char *path, xml_chooser *choose, void *data, GError **error);
/* Returns an attribute's value, or "". */
const char *xml_attribute(const char **keys, const char **values, const char *key);
