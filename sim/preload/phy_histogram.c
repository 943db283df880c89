#include "phy_histogram.h"

#include <math.h>

#include "phy.h"

enum {
	DATA_BITS_IN_A_BLOCK = 5120,
	BITS_IN_A_BLOCK = 5440
};

static unsigned width_of(const struct port *port)
{
	return phy_of(port)->bin_width ? phy_of(port)->bin_width : 1;
}

static unsigned most_symbols(const struct port *port)
{
	return phy_fec(port) == FEC_RS544 ? 15 : 7;
}

/* Bin 0 has the clean blocks alone. */
static unsigned bin_of(const struct port *port, unsigned symbols)
{
	return (symbols + width_of(port) - 1) / width_of(port);
}

/* Raw errors fall at random, so their number in a block has a Poisson distribution. */
void phy_put_histogram(uint8_t *counters, const struct port *port, double age)
{
	const struct phy *phy = phy_of(port);
	struct bit_errors errors = phy_bit_errors(port, age);
	double mean = errors.bits > 0 ? errors.count[RAW] / errors.bits * BITS_IN_A_BLOCK : 0;
	double blocks = (age - phy->histogram_cleared_at) * port->gbps * 1e9 /
			DATA_BITS_IN_A_BLOCK * exp(-mean);
	double bins[FEC_BINS] = { 0 };

	if (phy_fec(port) < FEC_RS)
		return;
	for (unsigned symbols = 0; symbols <= most_symbols(port); symbols++) {
		bins[bin_of(port, symbols)] += blocks + drift_at(&phy->blocks[symbols], age);
		blocks *= mean / (symbols + 1);
	}
	for (size_t bin = 0; bin < FEC_BINS; bin++)
		put_count(counters + 8 * bin, 8, bins[bin]);
}

void phy_clear_histogram(struct port *port, double age)
{
	struct phy *phy = phy_to_change(port);

	phy->histogram_cleared_at = age;
	for (size_t bin = 0; bin < FEC_BINS; bin++) {
		phy->blocks[bin].base = 0;
		phy->blocks[bin].since = age;
	}
}

enum register_status read_pphcr(uint8_t *reg, struct port *port)
{
	static const uint8_t types[] = { [FEC_RS544] = 1, [FEC_LL_RS] = 2, [FEC_RS] = 3 };
	unsigned most = most_symbols(port);

	if (!types[phy_fec(port)])
		return REGISTER_OK;
	put_bits(reg, 0, 28, 4, types[phy_fec(port)]);
	put_bits(reg, 4, 16, 8, bin_of(port, most) + 1);
	put_bits(reg, 8, 16, 8, most);
	for (unsigned symbols = 1; symbols <= most; symbols++) {
		size_t word = 0x10 + 4 * (size_t)bin_of(port, symbols);

		if (bin_of(port, symbols) != bin_of(port, symbols - 1))
			put_bits(reg, word, 0, 4, symbols);
		put_bits(reg, word, 16, 4, symbols);
	}
	return REGISTER_OK;
}
