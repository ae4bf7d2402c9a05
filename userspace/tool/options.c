// SPDX-License-Identifier: MIT

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "date.h"
#include "options.h"
#include "owner.h"
#include "report.h"

/* What getopt_long() returns for a long option. They lie above every character. */
enum option_id {
	OPTION_FIRST = 256,
	OPTION_TICK = OPTION_FIRST,
	OPTION_CLOCK,
	OPTION_SLOTS,
	OPTION_MAX_TIMERS,
	OPTION_DIRECT_KEYS,
	OPTION_NO_CELLS,
	OPTION_MODE,
	OPTION_OWNER,
	OPTION_RESTORE,
	OPTION_DUMP,
	OPTION_OUTPUT,
	OPTION_AT,
	OPTION_EVERY,
	OPTION_LEASE,
	OPTION_IF_PENDING,
	OPTION_IF_ABSENT,
	OPTION_IF_EARLIER,
	OPTION_IF_NOT_DUE,
	OPTION_IF_DEADLINE,
	OPTION_COUNT,
	OPTION_TIMEOUT,
	OPTION_MAX_ATTEMPTS,
	OPTION_JSON,
	OPTION_TABLE,
	OPTION_HELP,
	OPTION_VERSION,
};

static const struct option long_options[] = {
	{ "tick", required_argument, NULL, OPTION_TICK },
	{ "clock", required_argument, NULL, OPTION_CLOCK },
	{ "slots", required_argument, NULL, OPTION_SLOTS },
	{ "max-timers", required_argument, NULL, OPTION_MAX_TIMERS },
	{ "direct-keys", required_argument, NULL, OPTION_DIRECT_KEYS },
	{ "no-cells", no_argument, NULL, OPTION_NO_CELLS },
	{ "mode", required_argument, NULL, OPTION_MODE },
	{ "owner", required_argument, NULL, OPTION_OWNER },
	{ "restore", required_argument, NULL, OPTION_RESTORE },
	{ "dump", required_argument, NULL, OPTION_DUMP },
	{ "output", required_argument, NULL, OPTION_OUTPUT },
	{ "at", required_argument, NULL, OPTION_AT },
	{ "every", required_argument, NULL, OPTION_EVERY },
	{ "lease", required_argument, NULL, OPTION_LEASE },
	{ "if-pending", no_argument, NULL, OPTION_IF_PENDING },
	{ "if-absent", no_argument, NULL, OPTION_IF_ABSENT },
	{ "if-earlier", no_argument, NULL, OPTION_IF_EARLIER },
	{ "if-not-due", no_argument, NULL, OPTION_IF_NOT_DUE },
	{ "if-deadline", required_argument, NULL, OPTION_IF_DEADLINE },
	{ "count", required_argument, NULL, OPTION_COUNT },
	{ "timeout", required_argument, NULL, OPTION_TIMEOUT },
	{ "max-attempts", required_argument, NULL, OPTION_MAX_ATTEMPTS },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "table", no_argument, NULL, OPTION_TABLE },
	{ "help", no_argument, NULL, OPTION_HELP },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{}
};

static const struct short_option {
	char letter;
	enum option_id id;
} short_options[] = {
	{ 'h', OPTION_HELP },
	{ 'n', OPTION_COUNT },
	{ 'o', OPTION_OUTPUT },
};

/* With '-', getopt_long() returns each operand as it meets it, as the option OPERAND. */
#define GETOPT_STRING	"-:hn:o:"
#define OPERAND		1

static uint32_t option_bit(enum option_id id)
{
	return 1u << (id - OPTION_FIRST);
}

static const char *option_name(int id)
{
	const struct option *option = long_options;

	while (option->val != id)
		option++;
	return option->name;
}

static enum option_id option_id(int from_getopt)
{
	for (size_t i = 0; i < COUNT(short_options); i++)
		if (short_options[i].letter == from_getopt)
			return short_options[i].id;
	return from_getopt;
}

static const char *parse_tick(const char *text, int64_t *ns)
{
	const char *problem = parse_duration(text, ns);

	if (!problem && (*ns < TWHEEL_TICK_MIN || *ns > TWHEEL_TICK_MAX))
		return "a tick is from 10us to 1h";
	return problem;
}

static const char *parse_limit(const char *text, uint32_t *limit, uint32_t most)
{
	static char problem[32];
	uint64_t number;

	if (parse_number(text, &number) || !number || number > most) {
		sprintf(problem, "expected 1 to %u", most);
		return problem;
	}
	*limit = number;
	return NULL;
}

static const char *parse_at(const char *text, struct twheel_op *op)
{
	const char *problem = parse_time(text, &op->time_ns);

	op->flags |= TWHEEL_ABSOLUTE;
	if (!problem && op->time_ns >= TWHEEL_TIME_MAX)
		return "a wheel's clock ends in February 2116: give the duration \"never\" instead";
	return problem;
}

static const char *parse_repeat(const char *text, struct twheel_op *op)
{
	if (op->period_ns)
		return "give one --every or one --lease";
	return parse_period(text, &op->period_ns);
}

static const char *parse_value(struct request *request, enum option_id id, const char *value)
{
	struct twheel_options *settings = &request->settings;

	switch (id) {
	case OPTION_TICK:
		return parse_tick(value, &settings->tick_ns);
	case OPTION_CLOCK:
		return parse_clock(value, &settings->clock);
	case OPTION_SLOTS:
		return parse_slots(value, settings->slots);
	case OPTION_MAX_TIMERS:
		return parse_limit(value, &settings->max_timers, UINT32_MAX);
	case OPTION_DIRECT_KEYS:
		return parse_limit(value, &settings->direct_keys, TWHEEL_DIRECT_KEYS_MAX);
	case OPTION_MODE:
		return parse_mode(value, &request->mode);
	case OPTION_OWNER:
		return parse_owner(value, &request->owner);
	case OPTION_RESTORE:
	case OPTION_DUMP:
	case OPTION_OUTPUT:
		request->file = value;
		return *value ? NULL : "expected the name of a file";
	case OPTION_AT:
		return parse_at(value, &request->op);
	case OPTION_EVERY:
	case OPTION_LEASE:
		return parse_repeat(value, &request->op);
	case OPTION_IF_DEADLINE:
		return parse_deadline(value, &request->op.if_deadline);
	case OPTION_COUNT:
		return parse_number(value, &request->count);
	case OPTION_TIMEOUT:
		return parse_duration(value, &request->timeout_ns);
	case OPTION_MAX_ATTEMPTS:
		return parse_limit(value, &request->max_attempts, UINT16_MAX);
	default:
		return NULL;
	}
}

/* What follows from an option's presence alone. */
static void set_flags(struct request *request, struct arguments *arguments)
{
	static const struct {
		enum option_id id;
		uint16_t flag;
	} op_flags[] = {
		{ OPTION_LEASE, TWHEEL_LEASE },
		{ OPTION_IF_PENDING, TWHEEL_IF_PENDING },
		{ OPTION_IF_ABSENT, TWHEEL_IF_ABSENT },
		{ OPTION_IF_EARLIER, TWHEEL_IF_EARLIER },
		{ OPTION_IF_NOT_DUE, TWHEEL_IF_NOT_DUE },
		{ OPTION_IF_DEADLINE, TWHEEL_IF_DEADLINE },
	};
	uint32_t given = arguments->given;

	for (size_t i = 0; i < COUNT(op_flags); i++)
		if (given & option_bit(op_flags[i].id))
			request->op.flags |= op_flags[i].flag;
	if (given & option_bit(OPTION_NO_CELLS))
		request->settings.flags |= TWHEEL_NO_CELLS;
	request->clock_given = given & option_bit(OPTION_CLOCK);
	request->json = given & option_bit(OPTION_JSON);
	request->table = given & option_bit(OPTION_TABLE);
	arguments->help = given & option_bit(OPTION_HELP);
	arguments->version = given & option_bit(OPTION_VERSION);
}

[[noreturn]] static void refuse_option(const char *word)
{
	if (optopt >= OPTION_FIRST)
		quit(STATUS_ERROR, "--%s takes no value", option_name(optopt));
	if (isdigit((unsigned char)optopt))
		quit(STATUS_ERROR, "keys and durations cannot be negative");
	if (optopt)
		quit(STATUS_ERROR, "unknown option -%c: see twheel --help", optopt);
	quit(STATUS_ERROR, "unknown option %s: see twheel --help", word);
}

static void take_option(struct request *request, struct arguments *arguments, enum option_id id)
{
	const char *problem = parse_value(request, id, optarg);

	if (problem)
		quit(STATUS_ERROR, "--%s '%s': %s", option_name(id), optarg, problem);
	arguments->given |= option_bit(id);
}

struct arguments parse_options(struct request *request, int argc, char **argv)
{
	struct arguments arguments = { .words = allocate(argc + 1, sizeof(char *)) };
	int found;

	while ((found = getopt_long(argc, argv, GETOPT_STRING, long_options, NULL)) != -1) {
		if (found == OPERAND)
			arguments.words[arguments.count++] = optarg;
		else if (found == ':')
			quit(STATUS_ERROR, "%s needs a value", argv[optind - 1]);
		else if (found == '?')
			refuse_option(argv[optind - 1]);
		else
			take_option(request, &arguments, option_id(found));
	}
	arguments.before_dashes = arguments.count;
	while (optind < argc)
		arguments.words[arguments.count++] = argv[optind++];
	set_flags(request, &arguments);
	return arguments;
}

/* No option's name is the start of another's, so it is enough to search. */
static bool usage_shows(const char *usage, enum option_id id)
{
	char spelling[32];

	sprintf(spelling, "--%s", option_name(id));
	for (size_t i = 0; i < COUNT(short_options); i++)
		if (short_options[i].id == id)
			sprintf(spelling, "[-%c ", short_options[i].letter);
	return strstr(usage, spelling);
}

const char *find_stray_option(const struct arguments *arguments, const char *usage)
{
	for (const struct option *option = long_options; option->name; option++)
		if (arguments->given & option_bit(option->val) && !usage_shows(usage, option->val))
			return option->name;
	return NULL;
}
