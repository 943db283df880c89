#pragma once

#include "base/label.h"

#include <stdbool.h>
#include <stdint.h>

/* Slowest first. Databases store these numbers. */
enum speed {
	SPEED_UNKNOWN,
	SPEED_SDR,
	SPEED_DDR,
	SPEED_QDR,
	SPEED_FDR10,
	SPEED_FDR,
	SPEED_EDR,
	SPEED_HDR,
	SPEED_NDR,
	SPEED_XDR,
	SPEED_COUNT,
};

struct rate {
	uint8_t lanes; /* 0 if unknown */
	uint8_t speed; /* enum speed */
	/* What a device sent that we cannot name; 0 otherwise. */
	uint8_t raw_width;
	uint16_t raw_speed; /* 0xXEB: LinkSpeedExtActive2, LinkSpeedExtActive, LinkSpeedActive */
};

/* Sets of choices: bit N of `widths` is N lanes, bit N of `speeds` is enum speed N. */
struct rate_set {
	uint16_t widths, speeds;
};

const char *speed_name(enum speed speed);
/* The lane rate as ibdiagnet writes it: "2.5", "14", "FDR10". */
const char *speed_lane_name(enum speed speed);
/* These return SPEED_UNKNOWN, or 0 lanes, for text that they do not know. */
enum speed speed_from_name(const char *text);
enum speed speed_from_lane_name(const char *text);
unsigned lanes_from_name(const char *text);

/* Data rate after line coding; 0 if either part is unknown. */
double rate_gbps(struct rate rate);
/* The best that both sets hold. A part that they do not share is unknown. */
struct rate rate_best_common(struct rate_set a, struct rate_set b);

/* "4x", "HDR", "4x HDR". An unknown code is shown raw, a missing one as "?". */
struct label width_label(struct rate rate);
struct label speed_label(struct rate rate);
struct label rate_label(struct rate rate);
/* "1x,4x" and "SDR,DDR" */
struct label widths_label(struct rate_set set);
struct label speeds_label(struct rate_set set);
