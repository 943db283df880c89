#pragma once

/* The figure that a measurement must reach. marks.h works it out. */

enum mark_basis {
	BASIS_USABLE,
	BASIS_MEDIAN,
	BASIS_BEST,
};

struct pass_mark {
	double limit; /* in the measurement's unit; 0 if there is nothing to judge by */
	double reference, factor; /* the limit is their product, less the margin */
	double margin; /* the share that is allowed for noise */
	enum mark_basis basis; /* what the reference is */
};
