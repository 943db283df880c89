/* Prints the adapter's name. With an argument, copies it into a buffer one byte too small. */
#include <infiniband/umad.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	umad_port_t port;

	if (umad_get_port(NULL, 0, &port) || umad_close_port(umad_open_port(NULL, 0)))
		return 1;

	size_t size = strlen(port.ca_name) + 1;
	char *name = malloc(size - (argc > 1));

	puts(memcpy(name, port.ca_name, size));
	free(name);
	return umad_release_port(&port);
}
