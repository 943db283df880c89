#include "probe/repeats.h"

#include "probe/marks.h"

enum {
	MOST_TRIES = 6,
	FEWEST_STEPS = 3,
	STEPS_TO_TRUST = 30,
	MOST_STEPS = 4096,
};

/* Of normal noise, the deviation is this many times the median step between two figures. */
#define DEVIATIONS_PER_STEP 1.048
/* Noise beyond this would hide real faults, so it is not allowed for. */
#define MOST_DEVIATION 0.08
#define MOST_MARGIN 0.25
/* The best and the worst of a dozen runs lie up to this many deviations apart. */
#define DEVIATIONS_APART 4.5

void noise_add(struct noise *noise, double first, double second)
{
	float step = (float)fabs(log(second / first));

	if (noise->steps->len < MOST_STEPS)
		g_array_append_val(noise->steps, step);
}

/* The median step, so that a few flows with a fault that comes and goes widen no margin. */
void noise_update(struct noise *noise)
{
	if (noise->steps->len < FEWEST_STEPS)
		return;
	g_array_sort(noise->steps, compare_floats);
	noise->deviation =
		DEVIATIONS_PER_STEP * g_array_index(noise->steps, float, noise->steps->len / 2);
}

/* Few steps give a rough deviation, so they count for more, much as in Student's t. */
static double cautious_deviation(const struct noise *noise)
{
	return fmin(noise->deviation * (1 + 5.0 / MAX(noise->steps->len, 1)), MOST_DEVIATION);
}

static double widest_margin(const struct noise *noise, unsigned tries)
{
	return fmin(3 * cautious_deviation(noise) / sqrt(MAX(tries, 1)), MOST_MARGIN);
}

/* A figure is excused only once it has had all its tries, or the noise is well known. */
double noise_margin(const struct noise *noise, unsigned tries)
{
	return tries == MOST_TRIES || noise->steps->len >= STEPS_TO_TRUST
		       ? widest_margin(noise, tries)
		       : 0;
}

bool are_alike(const struct prober *prober, double a, double b)
{
	double share =
		fmin(prober->rules->median_percent / 100,
		     1 - fmin(DEVIATIONS_APART * cautious_deviation(&prober->noise), MOST_MARGIN));

	return fmin(a, b) >= share * fmax(a, b);
}

bool is_clearly_above(const struct prober *prober, double figure, double other)
{
	return figure > other && !are_alike(prober, figure, other);
}

static bool has_unclear_miss(const struct prober *prober, const GArray *flows, const double *scores,
			     unsigned tries)
{
	double lowest = prober->noise.steps->len < FEWEST_STEPS
				? 0
				: 1 - widest_margin(&prober->noise, tries);

	for (guint i = 0; i < flows->len; i++)
		if (flow_succeeded(prober, flow_at(flows, i)) && scores[i] < 1 &&
		    scores[i] >= lowest)
			return true;
	return false;
}

static void add_run(struct measurement *mean, const struct measurement *run)
{
	mean->figure = (float)figure_rounded((mean->tries * (double)mean->figure + run->figure) /
					     (mean->tries + 1));
	mean->worst = fminf(mean->worst, run->worst);
	mean->seconds = (float)figure_rounded((double)mean->seconds + run->seconds);
	mean->tries++;
}

/* `last` holds the figure of the flow's last run. A flow that fails once has failed. */
static void take_repeat(struct prober *prober, const struct traffic *traffic, struct flow *flow,
			struct flow *repeat, float *last)
{
	if (!flow_succeeded(prober, flow) || repeat->measurement == NONE)
		return;

	struct measurement *mean = measurement_of_flow(prober, flow);
	const struct measurement *run = measurement_of_flow(prober, repeat);

	if (run->status == MEASUREMENT_FAILED) {
		mean[0].status = mean[traffic->both_ways].status = MEASUREMENT_FAILED;
		flow->failure = g_steal_pointer(&repeat->failure);
	}
	if (!has_figure(run))
		return;
	noise_add(&prober->noise, *last ?: mean->figure, run->figure);
	*last = run->figure;
	flow->moved_bytes += repeat->moved_bytes;
	for (int back = 0; back <= traffic->both_ways; back++)
		add_run(&mean[back], &run[back]);
}

static void repeat_round(struct prober *prober, const struct traffic *traffic, GArray *flows,
			 float *last_figures)
{
	g_autoptr(GArray) repeats = flows_copy(flows);
	guint before = prober->probing->measurements->len;

	/* One that has failed would only cost its timeout again. */
	for (guint i = flows->len; i--;)
		if (!flow_succeeded(prober, flow_at(flows, i)))
			g_array_remove_index(repeats, i);
	round_run(prober, traffic, repeats, true);
	for (guint i = 0, next = 0; i < flows->len; i++)
		if (flow_succeeded(prober, flow_at(flows, i)))
			take_repeat(prober, traffic, flow_at(flows, i), flow_at(repeats, next++),
				    &last_figures[i]);
	g_array_set_size(prober->probing->measurements, before);
	noise_update(&prober->noise);
	prober->probing->noise = (float)prober->noise.deviation;
}

void round_run_until_clear(struct prober *prober, const struct traffic *traffic, GArray *flows,
			   bool is_retest, round_scorer *score, void *context)
{
	g_autofree double *scores = g_new0(double, flows->len + 1);
	g_autofree float *last_figures = g_new0(float, flows->len + 1);

	round_run(prober, traffic, flows, is_retest);
	/* Latency's pass mark lies far beyond its noise. */
	for (unsigned tries = 1; tries < MOST_TRIES && !is_latency_test(traffic->test) &&
				 !prober->probing->was_interrupted;
	     tries++) {
		score(context, flows, scores);
		if (!has_unclear_miss(prober, flows, scores, tries))
			break;
		repeat_round(prober, traffic, flows, last_figures);
	}
}
