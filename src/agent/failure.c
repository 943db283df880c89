#include "agent/failure.h"

bool failure_set(struct end_failure *failure, enum failure_cause cause, const char *call,
		 int error_number, const char *action, const char *format, ...)
{
	va_list args;

	*failure = (struct end_failure){ cause, call, action, error_number, "" };
	va_start(args, format);
	g_vsnprintf(failure->message, sizeof(failure->message), format, args);
	va_end(args);
	return false;
}

bool failure_of_driver(struct end_failure *failure, const char *call, int error_number,
		       const char *what)
{
	return failure_set(failure, CAUSE_LOCAL, call, error_number,
			   "look for the driver's reason in this host's dmesg", "cannot %s", what);
}
