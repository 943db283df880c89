/* Grades the cells of a series, each against its own pass mark. */
/* global FAILED, SHARED, SLOW */
/* exported Grades, GOOD_COLOUR, FAIR_COLOUR, POOR_COLOUR, WORST_COLOUR, FAILED_COLOUR, SHARED_COLOUR */

/* Worse is darker, so that black and white keeps the order. Blue and orange suit all colour vision. */
const GOOD_COLOUR = [214, 232, 245];
const FAIR_COLOUR = [150, 192, 228];
const POOR_COLOUR = [214, 96, 0];
const WORST_COLOUR = [150, 44, 0];
const FAILED_COLOUR = [50, 0, 30];
const SHARED_COLOUR = [176, 176, 176];
const SHARE_OF_THE_WORST_COLOUR = 0.5;
const JUST_BELOW_THE_MARK = 0.9999;

const blend = (from, to, share) => from.map((value, channel) => value + share * (to[channel] - value));

class Grades {
  constructor(series) {
    this.series = series;
    /* The reader's thresholds, as shares of a pass mark. */
    this.good = this.poor = 1;
    this.shares = series.figures.map((_, index) => this.shareOf(index));
  }

  /* 1 at the pass mark, and less for a worse figure. Figures are rounded, so the status decides the side. */
  shareOf(index) {
    const { statuses, figures, marks, isLatency } = this.series;
    if (statuses[index] === SHARED) return Infinity;
    if (statuses[index] === FAILED) return -1;
    const share = !marks[index] ? 1 : isLatency ? marks[index] / figures[index] : figures[index] / marks[index];
    return statuses[index] === SLOW ? Math.min(share, JUST_BELOW_THE_MARK) : Math.max(share, 1);
  }

  isPoor(index) {
    return this.shares[index] < (this.series.marks[index] ? this.poor : 1);
  }

  colourOf(index) {
    const [status, share] = [this.series.statuses[index], this.shares[index]];
    if (status === SHARED) return SHARED_COLOUR;
    if (status === FAILED) return FAILED_COLOUR;
    if (this.isPoor(index)) {
      const depth = (1 - share / this.poor) / (1 - SHARE_OF_THE_WORST_COLOUR);
      return blend(POOR_COLOUR, WORST_COLOUR, Math.min(1, Math.max(0, depth)));
    }
    if (share >= this.good || !this.series.marks[index]) return GOOD_COLOUR;
    return blend(GOOD_COLOUR, FAIR_COLOUR, (this.good - share) / (this.good - this.poor));
  }

  signOf(index) {
    const status = this.series.statuses[index];
    return status === SHARED ? '~' : status === FAILED ? '×' : this.isPoor(index) ? '!' : '';
  }
}
