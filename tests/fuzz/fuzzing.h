#pragma once

/* What the fuzz targets share. Each fuzz_NAME.c starts from the files in seeds/NAME. */

#include "finding/rules.h"
#include "import/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file that holds these bytes, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
/* The bytes as a parser would get them from a file, or NULL if none would. Free it. */
char *fuzz_text(const uint8_t *data, size_t size);
/* The small fabric that the seeds describe, for plans, rules and names to be tried on. */
struct fabric *fuzz_sample_fabric(void);

/* Runs every check and writes every report. `rules` and `plan` may be NULL. */
void fuzz_judge(const struct fabric *fabric, const struct rules *rules, const struct plan *plan);
/* Judges a snapshot with the sample as its plan, and compares the two in both directions. */
void fuzz_snapshot(const struct fabric *fabric);
int fuzz_dump(dump_reader *read, const uint8_t *data, size_t size);
/* For a file that adds to the sample's db_csv. */
int fuzz_details(dump_reader *read, const uint8_t *data, size_t size);
int fuzz_plan(plan_reader *read, const uint8_t *data, size_t size);
