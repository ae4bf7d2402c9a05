// SPDX-License-Identifier: MIT
/* twheel: the command line. */

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "tool.h"

/* Each option's letter is its name in the table of commands. Only -n and -h are typed so. */
static const struct option options[] = {
	{ "tick", required_argument, NULL, 't' },
	{ "clock", required_argument, NULL, 'c' },
	{ "slots", required_argument, NULL, 's' },
	{ "max-timers", required_argument, NULL, 'x' },
	{ "direct-keys", required_argument, NULL, 'k' },
	{ "no-cells", no_argument, NULL, 'C' },
	{ "mode", required_argument, NULL, 'm' },
	{ "every", required_argument, NULL, 'e' },
	{ "lease", required_argument, NULL, 'l' },
	{ "if-pending", no_argument, NULL, 'P' },
	{ "if-absent", no_argument, NULL, 'A' },
	{ "if-earlier", no_argument, NULL, 'E' },
	{ "if-deadline", required_argument, NULL, 'D' },
	{ "count", required_argument, NULL, 'n' },
	{ "timeout", required_argument, NULL, 'w' },
	{ "json", no_argument, NULL, 'j' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

/* @operands has a letter for each: Name, Key or Duration. */
static const struct command {
	const char *name;
	const char *operands;
	const char *options;
	enum status (*run)(const struct request *request);
	const char *usage;
	const char *summary;
} commands[] = {
	{ "create", "N", "tcsxkCm", command_create,
	  "NAME [--tick D] [--clock C] [--slots 60,60,24] [--max-timers N] [--direct-keys N] [--no-cells] [--mode M]",
	  "make /dev/twheel-NAME; C is monotonic, boottime or manual" },
	{ "remove", "N", "", command_remove, "NAME", "remove a wheel's name" },
	{ "list", "", "j", command_list, "[--json]", "show the named wheels" },
	{ "add", "NKD", "elPAED", command_add,
	  "NAME KEY DURATION [--every D | --lease D] [--if-pending] [--if-absent] [--if-earlier] [--if-deadline NS]",
	  "start a timer, or replace it" },
	{ "cancel", "NK", "D", command_cancel, "NAME KEY [--if-deadline NS]", "end a timer" },
	{ "get", "NK", "j", command_get, "NAME KEY [--json]", "show one timer" },
	{ "take", "N", "nwj", command_take, "NAME [-n N] [--timeout D] [--json]",
	  "consume events, and print KEY DEADLINE COUNT for each" },
	{ "ls", "N", "j", command_ls, "NAME [--json]", "show the timers, earliest first" },
	{ "stat", "N", "j", command_stat, "NAME [--json]",
	  "show the settings, and how full each level is" },
	{ "advance", "ND", "", command_advance, "NAME DURATION", "move a manual clock" },
	{ "dump", "N", "", command_dump, "NAME >FILE", "write the timers out, in wall time" },
	{ "restore", "N", "", command_restore, "NAME <FILE", "add a dump's timers, all or none" },
	{}
};

static noreturn void show_help(void)
{
	puts("Timers shared between processes, kept by the twheel kernel module.\n");
	for (const struct command *command = commands; command->name; command++)
		printf("twheel %s %s\n    %s\n", command->name, command->usage, command->summary);
	puts("twheel --help | --version\n");
	puts("A KEY is a 64-bit number. A duration is like 250ms, 1.5s, 1m30s, 2d or never.");
	puts("Exit status: 0 done; 1 not pending, a condition failed, or a timeout; 2 an error.");
	flush_output();
	exit(STATUS_YES);
}

static const char *option_name(int letter)
{
	const struct option *option = options;

	while (option->val != letter)
		option++;
	return option->name;
}

static const char *parse_tick(const char *text, int64_t *ns)
{
	return parse_duration(text, ns) ?:
	       *ns < TWHEEL_TICK_MIN || *ns > TWHEEL_TICK_MAX ? "a tick is from 10us to 1h" : NULL;
}

static const char *parse_limit(const char *text, uint32_t *limit, uint32_t most, const char *range)
{
	uint64_t number;

	if (parse_number(text, &number) || !number || number > most)
		return range;
	*limit = number;
	return NULL;
}

static const char *parse_option(struct request *request, int letter, const char *value)
{
	struct twheel_options *wheel = &request->options;
	struct twheel_op *op = &request->op;

	switch (letter) {
	case 't':
		return parse_tick(value, &wheel->tick_ns);
	case 'c':
		return parse_clock(value, &wheel->clock);
	case 's':
		return parse_slots(value, wheel->slots);
	case 'x':
		return parse_limit(value, &wheel->max_timers, UINT32_MAX,
				   "expected 1 to 4294967295");
	case 'k':
		return parse_limit(value, &wheel->direct_keys, TWHEEL_DIRECT_KEYS_MAX,
				   "expected 1 to 67108864");
	case 'C':
		wheel->flags |= TWHEEL_NO_CELLS;
		return NULL;
	case 'm':
		return parse_mode(value, &request->mode);
	case 'e':
	case 'l':
		op->flags |= letter == 'l' ? TWHEEL_LEASE : 0;
		return op->period_ns ? "give one --every or one --lease" :
				       parse_period(value, &op->period_ns);
	case 'P':
		op->flags |= TWHEEL_IF_PENDING;
		return NULL;
	case 'A':
		op->flags |= TWHEEL_IF_ABSENT;
		return NULL;
	case 'E':
		op->flags |= TWHEEL_IF_EARLIER;
		return NULL;
	case 'D':
		op->flags |= TWHEEL_IF_DEADLINE;
		return parse_deadline(value, &op->if_deadline);
	case 'n':
		return parse_number(value, &request->count);
	case 'w':
		return parse_duration(value, &request->timeout_ns);
	case 'j':
		request->json = true;
		return NULL;
	case 'h':
		show_help();
	default:
		printf("twheel %s\n", twheel_version());
		flush_output();
		exit(STATUS_YES);
	}
}

/* Notes in @given, which has room for them all, the letter of each option. */
static void parse_options(struct request *request, int argc, char **argv, char *given)
{
	const char *problem;
	int letter;

	while ((letter = getopt_long(argc, argv, ":hn:", options, NULL)) != -1) {
		if (letter == ':')
			quit(STATUS_ERROR, "%s needs a value", argv[optind - 1]);
		if (letter == '?' && isdigit(optopt))
			quit(STATUS_ERROR, "keys and durations cannot be negative");
		if (letter == '?' && optopt && !strchr("CPAEjhV", optopt))
			quit(STATUS_ERROR, "unknown option -%c: see twheel --help", optopt);
		if (letter == '?')
			quit(STATUS_ERROR, "unknown option %s: see twheel --help",
			     argv[optind - 1]);

		problem = parse_option(request, letter, optarg);
		if (problem)
			quit(STATUS_ERROR, "--%s '%s': %s", option_name(letter), optarg, problem);
		if (!strchr(given, letter))
			given[strlen(given)] = letter;
	}
}

static const char *parse_operand(struct request *request, char kind, const char *text)
{
	size_t length = strlen(text);

	if (kind == 'K')
		return parse_number(text, &request->op.key);
	if (kind == 'D')
		return parse_duration(text, &request->op.time_ns);
	request->options.name = text;
	if (!length || length > TWHEEL_NAME_MAX || text[strspn(text, TWHEEL_NAME_CHARS)])
		return "a wheel's name is 1 to 63 letters, digits, '_' and '-'";
	return NULL;
}

static const struct command *find_command(const char *name)
{
	if (!name)
		quit(STATUS_ERROR, "no command given: see twheel --help");
	if (!strcasecmp(name, "help"))
		show_help();
	for (const struct command *command = commands; command->name; command++)
		if (!strcasecmp(name, command->name))
			return command;
	quit(STATUS_ERROR, "unknown command '%s': see twheel --help", name);
}

int main(int argc, char **argv)
{
	struct request request = { .count = UINT64_MAX, .timeout_ns = TWHEEL_FOREVER };
	char given[sizeof(options) / sizeof(*options)] = "";
	const struct command *command;
	enum status status;
	size_t allowed;

	parse_options(&request, argc, argv, given);
	command = find_command(argv[optind++]);
	allowed = strspn(given, command->options);
	if (given[allowed])
		quit(STATUS_ERROR, "%s does not take --%s", command->name,
		     option_name(given[allowed]));
	if ((size_t)(argc - optind) != strlen(command->operands))
		quit(STATUS_ERROR, "usage: twheel %s %s", command->name, command->usage);

	for (const char *kind = command->operands; *kind; kind++, optind++) {
		const char *problem = parse_operand(&request, *kind, argv[optind]);

		if (problem)
			quit(STATUS_ERROR, "'%s': %s", argv[optind], problem);
	}

	status = command->run(&request);
	flush_output();
	return status;
}
