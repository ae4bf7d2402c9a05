// SPDX-License-Identifier: MIT
/* twheel: the commands and their operands. */

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dump.h"
#include "listing.h"
#include "options.h"
#include "report.h"
#include "restore.h"
#include "run.h"
#include "status.h"
#include "take.h"
#include "text.h"
#include "timers.h"
#include "wheels.h"

enum operand { NO_MORE, NAME, KEY, DURATION, JOB };

/* A command takes the options that its usage shows. */
static const struct command {
	const char *name;
	enum status (*run)(const struct request *request);
	enum operand operands[4];
	const char *usage;
	const char *summary;
} commands[] = {
	{ "create", command_create, { NAME },
	  "NAME [--clock C] [--mode M] [--owner USER[:GROUP]] [--if-absent] [--restore FILE] [--tick D] [--slots 60,60,24] [--max-timers N] [--direct-keys N] [--no-cells]",
	  "make /dev/twheel-NAME; C is monotonic, boottime, realtime or manual" },
	{ "remove", command_remove, { NAME }, "NAME [--dump FILE]", "remove a wheel's name" },
	{ "clear", command_clear, { NAME }, "NAME", "end every timer, and keep the wheel" },
	{ "list", command_list, { NO_MORE }, "[--json]", "show the named wheels" },
	{ "add", command_add, { NAME, KEY, DURATION },
	  "NAME KEY DURATION|--at TIME [--every D | --lease D] [--if-pending] [--if-absent] [--if-earlier] [--if-not-due] [--if-deadline NS]",
	  "start a timer, or replace it" },
	{ "move", command_move, { NAME, KEY, DURATION },
	  "NAME KEY DURATION|--at TIME [--if-earlier] [--if-not-due] [--if-deadline NS]",
	  "change a timer's deadline, and keep its lease or period" },
	{ "renew", command_renew, { NAME, KEY, DURATION }, "NAME KEY DURATION [--if-deadline NS]",
	  "extend the lease on a job that has been taken" },
	{ "cancel", command_cancel, { NAME, KEY }, "NAME KEY [--if-not-due] [--if-deadline NS]",
	  "end a timer" },
	{ "get", command_get, { NAME, KEY }, "NAME KEY [--json]", "show one timer" },
	{ "run", command_run, { NAME, JOB },
	  "NAME [-n N] [--timeout D] [--max-attempts N] -- COMMAND [ARG]...",
	  "run the command for each job, with the key as its last argument" },
	{ "take", command_take, { NAME }, "NAME [-n N] [--timeout D] [--json]",
	  "consume events, and print KEY DEADLINE COUNT for each" },
	{ "ls", command_ls, { NAME }, "NAME [--json | --table]",
	  "show the timers, earliest first" },
	{ "stat", command_stat, { NAME }, "NAME [--json]",
	  "show the settings, and how full each level is" },
	{ "advance", command_advance, { NAME, DURATION }, "NAME DURATION", "move a manual clock" },
	{ "dump", command_dump, { NAME }, "NAME [-o FILE]", "write the timers out, in wall time" },
	{ "restore", command_restore, { NAME }, "NAME <FILE", "add a dump's timers, all or none" },
	{}
};

static enum status show_help(void)
{
	puts("Timers shared between processes, kept by the twheel kernel module.\n");
	for (const struct command *command = commands; command->name; command++)
		printf("twheel %s %s\n    %s\n", command->name, command->usage, command->summary);
	puts("twheel --help | --version\n");
	puts("A KEY is a 64-bit number. A duration is like 250ms, 1.5s, 1m30s, 2d or never.");
	puts("A TIME is like '2030-01-31 09:00' (local), 2030-01-31T09:00:00Z or @1896080400.");
	puts("Exit status: 0 done; 1 not pending, a condition failed, or a timeout; 2 an error.");
	return STATUS_YES;
}

static const struct command *find_command(const char *name)
{
	if (!name)
		quit(STATUS_ERROR, "no command given: see twheel --help");
	for (const struct command *command = commands; command->name; command++)
		if (!strcasecmp(name, command->name))
			return command;
	quit(STATUS_ERROR, "unknown command '%s': see twheel --help", name);
}

[[noreturn]] static void show_usage(const struct command *command)
{
	quit(STATUS_ERROR, "usage: twheel %s %s", command->name, command->usage);
}

static void parse_operand(struct request *request, enum operand operand, const char *word)
{
	const char *problem;

	if (operand == NAME) {
		request->name = word;
		problem = check_name(word);
	} else if (operand == KEY) {
		problem = parse_number(word, &request->op.key);
	} else {
		problem = parse_duration(word, &request->op.time_ns);
	}
	if (problem)
		quit(STATUS_ERROR, "'%s': %s", word, problem);
}

static void parse_operands(struct request *request, const struct command *command,
			   const struct arguments *arguments)
{
	const enum operand *operand = command->operands;
	int next = 1;

	for (; *operand != NO_MORE; operand++) {
		if (*operand == DURATION && request->op.flags & TWHEEL_ABSOLUTE)
			continue;
		if (next == arguments->count)
			show_usage(command);
		if (*operand == JOB)
			break;
		parse_operand(request, *operand, arguments->words[next++]);
	}
	/* Without "--" before a job, its options would have been taken for the tool's. */
	if (next < (*operand == JOB ? arguments->before_dashes : arguments->count))
		show_usage(command);
	request->job_argv = &arguments->words[next];
	request->job_argc = arguments->count - next;
}

static enum status run_command(struct request *request, const struct arguments *arguments)
{
	const struct command *command;
	const char *stray;

	if (arguments->help || (arguments->count && is_word(arguments->words[0], "help")))
		return show_help();
	if (arguments->version) {
		printf("twheel %s\n", twheel_version());
		return STATUS_YES;
	}
	command = find_command(arguments->words[0]);
	stray = find_stray_option(arguments, command->usage);
	if (stray)
		quit(STATUS_ERROR, "%s does not take --%s", command->name, stray);
	parse_operands(request, command, arguments);
	return command->run(request);
}

/*
 * A wheel must never be opened as standard input, output or error. Fill each that is
 * closed with a descriptor that can be neither read nor written.
 */
static void fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
			quit(STATUS_ERROR, "descriptor %d is closed", fd);
}

int main(int argc, char **argv)
{
	struct request request = {
		.owner = { -1, -1 },
		.count = NO_LIMIT,
		.timeout_ns = TWHEEL_FOREVER,
	};
	static char output_buffer[65536];
	struct arguments arguments;
	enum status status;

	fill_standard_descriptors();
	setvbuf(stdout, output_buffer, _IOFBF, sizeof(output_buffer));
	arguments = parse_options(&request, argc, argv);
	status = run_command(&request, &arguments);
	if (fflush(stdout) || ferror(stdout))
		quit(STATUS_ERROR, "cannot write the output: %m");
	return status;
}
