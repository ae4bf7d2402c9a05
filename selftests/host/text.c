// SPDX-License-Identifier: GPL-2.0
/* The tool's parsers. */

#include "date.h"
#include "dumpfile.h"
#include "util.h"

/* A parser refused @text, and its message has @cause in it. */
#define REQUIRE_REFUSED(problem, cause, text) do {			\
	const char *said = (problem) ?: "no problem";			\
									\
	ASSERT_NE(NULL, strstr(said, cause))				\
		TH_LOG("'%s' gave '%s', not '%s'", text, said, cause);	\
} while (0)

/* Central Europe, written out so that it needs no zone files. */
#define ZONE	"CET-1CEST,M3.5.0,M10.5.0/3"

TEST(durations_as_people_type_them)
{
	static const struct {
		const char *text;
		int64_t ns;
	} cases[] = {
		{ "250ms", 250 * MS }, { "1.5s", 1500 * MS }, { "1m30s", 90 * SEC },
		{ "2d", 48 * HOUR }, { " 1H 30 Min\r\n", 5400 * SEC }, { ".5s", 500 * MS },
		{ "0", 0 }, { "0s", 0 }, { "Never", TWHEEL_NEVER }, { "10\u00b5s", 10 * US },
		{ "1 week", 168 * HOUR }, { "007s", 7 * SEC }, { "0.1ns", 1 },
		{ "0.1234567891s", 123456790 }, { "9223372036854775807ns", INT64_MAX },
	};
	int64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(NULL, parse_duration(cases[i].text, &ns))
			TH_LOG("%s", cases[i].text);
		ASSERT_EQ(cases[i].ns, ns);
	}
}

TEST(bad_durations_are_explained)
{
	static const char *const cases[][2] = {
		{ "", "expected" },	      { "5", "unit" },
		{ "1m30", "unit" },	      { "5x", "unit" },
		{ "-5s", "negative" },	      { "1,5s", "comma" },
		{ "s", "expected" },	      { ".s", "expected" },
		{ "1.2.3s", "unit" },	      { "300y", "unit" },
		{ "999999d", "too long" },    { "99999999999999999999ns", "too long" },
		{ "106751d 1d", "too long" }, { "2M", "months" },
	};
	int64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		REQUIRE_REFUSED(parse_duration(cases[i][0], &ns), cases[i][1], cases[i][0]);
}

TEST(times_as_people_type_them)
{
	static const char *const cases[][2] = {
		{ "2030-01-31T09:00:00Z", "2030-01-31T09:00:00.000000000Z" },
		{ " 2030-01-31 09:00:00z\r\n", "2030-01-31T09:00:00.000000000Z" },
		{ "1970-01-01t01:00:01.5+01:00", "1970-01-01T00:00:01.500000000Z" },
		{ "2030-01-31 09:00:00 -0330", "2030-01-31T12:30:00.000000000Z" },
		{ "2030-01-31 09:00:00.0000000001+02", "2030-01-31T07:00:00.000000001Z" },
		{ "2016-12-31T23:59:60Z", "2017-01-01T00:00:00.000000000Z" },
		{ "2028-02-29T00:00Z", "2028-02-29T00:00:00.000000000Z" },
		{ "@1896080400", "2030-01-31T09:00:00.000000000Z" },
		{ "@0.25", "1970-01-01T00:00:00.250000000Z" },
		{ "2030-01-31 09:00", "2030-01-31T08:00:00.000000000Z" },
		{ "2030-7-1 9:00", "2030-07-01T07:00:00.000000000Z" },
		/* Each side of the hour that is skipped, and of the one that is repeated. */
		{ "2030-03-31 01:59:59", "2030-03-31T00:59:59.000000000Z" },
		{ "2030-03-31 03:00", "2030-03-31T01:00:00.000000000Z" },
		{ "2030-10-27 01:59:59", "2030-10-26T23:59:59.000000000Z" },
		{ "2030-10-27 03:00", "2030-10-27T02:00:00.000000000Z" },
		{ "2030-10-27 02:30+02:00", "2030-10-27T00:30:00.000000000Z" },
	};
	struct text text;
	int64_t ns;

	setenv("TZ", ZONE, 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_EQ(NULL, parse_time(cases[i][0], &ns))
			TH_LOG("%s", cases[i][0]);
		text = format_timestamp(ns);
		ASSERT_STREQ(cases[i][1], text.s);
	}
	text = format_local_time(1896080400 * SEC);
	ASSERT_STREQ("2030-01-31 10:00:00 CET", text.s);
}

TEST(bad_times_are_explained)
{
	static const char *const cases[][2] = {
		{ "", "expected a time" },
		{ "tomorrow", "expected a time" },
		{ "09:00", "expected a time" },
		{ "2030-01-31", "expected a time" },
		{ "01/02/2030 09:00", "expected a time" },
		{ "2030-01-31 24:00", "expected a time" },
		{ "2030-01-31 09:60", "expected a time" },
		{ "2030-01-31 09:00:61", "expected a time" },
		{ "2030-01-31 09:00 pm", "24-hour" },
		{ "2030-01-31 09:00 CET", "offset" },
		{ "2030-01-31 09:00+24:00", "offset" },
		{ "2030-01-31 09:00+530", "offset" },
		{ "2030-01-31 09:00+013", "offset" },
		{ "2030-02-29 09:00", "no such day" },
		{ "2030-13-01 09:00", "no such day" },
		{ "2030-01-00 09:00", "no such day" },
		{ "2300-01-01 09:00", "between the years" },
		{ "31-01-30 09:00", "between the years" },
		{ "2030-03-31 02:00", "skips" },
		{ "2030-03-31 02:59:59", "skips" },
		{ "2030-10-27 02:00", "add +02:00 for the first, or +01:00 for the second" },
		{ "2030-10-27 02:59:59", "repeats" },
		{ "@", "seconds since" },
		{ "@-1", "seconds since" },
		{ "@1896080400000", "milliseconds" },
		{ "@99999999999999999999", "milliseconds" },
	};
	int64_t ns;

	setenv("TZ", ZONE, 1);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		REQUIRE_REFUSED(parse_time(cases[i][0], &ns), cases[i][1], cases[i][0]);
}

TEST(what_is_printed_parses_back)
{
	struct random random = random_seeded(1);
	struct text text;
	int64_t back;

	for (int i = 0; i < 50000; i++) {
		int64_t ns = random_magnitude(&random, 63), wall = i % 2 ? ns : -ns;
		const char *rest = text.s;

		text = format_duration(ns);
		ASSERT_EQ(NULL, parse_duration(text.s, &back));
		ASSERT_EQ(ns, back);

		if (!i)
			wall = INT64_MIN;
		text = format_timestamp(wall);
		ASSERT_EQ(NULL, scan_timestamp(&rest, &back));
		ASSERT_EQ(wall, back);

		*put_deadline(text.s, wall) = '\0';
		ASSERT_EQ(NULL, parse_deadline(text.s, &back));
		ASSERT_EQ(wall, back);
	}
	text = format_duration(90500 * MS);
	ASSERT_STREQ("1m30.5s", text.s);
}

TEST(keys)
{
	static const char *const bad[] = { "18446744073709551616", "-1", "0x", "1 2", "" };
	uint64_t key;

	ASSERT_EQ(NULL, parse_number(" 0XfF\r", &key));
	ASSERT_EQ(255, key);
	ASSERT_EQ(NULL, parse_number("010", &key));
	ASSERT_EQ(10, key);
	ASSERT_EQ(NULL, parse_number("18446744073709551615", &key));
	ASSERT_EQ(UINT64_MAX, key);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		REQUIRE_REFUSED(parse_number(bad[i], &key), "whole number", bad[i]);
}

TEST(slots)
{
	static const char *const bad[] = { "1", "4097", "2,", "2,2,2,2,2,2,2,2,2" };
	struct text text;
	uint16_t slots[8];

	ASSERT_EQ(NULL, parse_slots("60, 60 ,24", slots));
	text = format_slots(slots);
	ASSERT_STREQ("60,60,24", text.s);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		REQUIRE_REFUSED(parse_slots(bad[i], slots), "from 2 to 4096", bad[i]);
}

TEST(modes)
{
	static const char *const bad[] = { "888", "1777", "0" };
	unsigned int mode;

	ASSERT_EQ(NULL, parse_mode("0660", &mode));
	ASSERT_EQ(0660, mode);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		REQUIRE_REFUSED(parse_mode(bad[i], &mode), "octal", bad[i]);
}

/* Frees what @dump held before. */
static const char *read_text(const char *text, size_t size, struct dump *dump, size_t *line)
{
	FILE *file = fmemopen((void *)text, size, "r");
	const char *problem;

	free(dump->timers.entries);
	problem = dumpfile_read(file, dump, line);
	fclose(file);
	return problem;
}

/* Users have stored these formats. They must parse like this for ever. */
TEST(dumps_of_each_version_are_read)
{
	static const struct {
		const char *text;
		int64_t made;
	} dumps[] = {
		{ "twheel-dump 1\n# twheel create jobs --tick 1ms\n7 2030-01-01T00:00:00.000000001Z\n"
		  "8 1969-12-31T23:59:59.500000000Z every 1m30s\n18446744073709551615 never lease 2s\nend\n",
		  DUMP_UNDATED },
		{ "\ufeffTwheel-Dump  1\r\n\r\n 7\t2030-01-01t00:00:00.000000001z # note\r\n"
		  "0x8 1969-12-31T23:59:59.5Z EVERY 1M 30s \r\n18446744073709551615 Never lease 2s\r\nEND",
		  DUMP_UNDATED },
		{ "twheel-dump 2 made 1970-01-01T00:00:05.000000000Z\n7 2029-12-31 23:59:60.000000001Z\n"
		  "8 1970-01-01 00:59:59.5 +01:00 every 1m30s\n18446744073709551615 never lease 2s\nend\n",
		  5 * SEC },
	};
	static const struct twheel_entry expected[] = {
		{ .key = 7, .deadline = 1893456000 * SEC + 1 },
		{ .key = 8, .deadline = -500 * MS, .period_ns = 90 * SEC },
		{ UINT64_MAX, TWHEEL_NEVER, 2 * SEC, TWHEEL_ENTRY_LEASE, 0 },
	};
	struct dump dump = {};
	size_t line;

	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		ASSERT_EQ(NULL, read_text(dumps[i].text, strlen(dumps[i].text), &dump, &line));
		ASSERT_EQ(dumps[i].made, dump.made);
		ASSERT_EQ(3, dump.timers.count);
		ASSERT_EQ(0, memcmp(expected, dump.timers.entries, sizeof(expected)));
	}
	free(dump.timers.entries);
}

TEST(bad_dumps_name_the_line)
{
	static const struct {
		const char *text, *cause;
		size_t line;
	} cases[] = {
		{ "\n", "empty", 2 },
		{ "hello\n", "not a dump", 1 },
		{ "twheel-dump 3\nend\n", "unknown dump version", 1 },
		{ "twheel-dump 2\nend\n", "made", 1 },
		{ "twheel-dump 2 made today\nend\n", "expected a time", 1 },
		{ "twheel-dump 1 2\nend\n", "more on the line", 1 },
		{ "twheel-dump 1\r1 never\rend\r", "bare CR", 1 },
		{ "# a comment\rtwheel-dump 1\rend\r", "bare CR", 1 },
		{ "twheel-dump 1\n1 never\n", "cut short", 3 },
		{ "twheel-dump 1\n\nx never\nend\n", "whole number", 3 },
		{ "twheel-dump 1\n1\nend\n", "expected a time", 2 },
		{ "twheel-dump 1\n1 nevermore\nend\n", "expected a time", 2 },
		{ "twheel-dump 1\n1 2030-01-01T00:00:00 lease 1m\nend\n", "its zone", 2 },
		{ "twheel-dump 1\n1 never every 0s\nend\n", "longer than zero", 2 },
		{ "twheel-dump 1\n1 never each 1s\nend\n", "expected \"every\"", 2 },
		{ "twheel-dump 2 made 2030-01-01T00:00Z\n1 never every 2M\nend\n", "months", 2 },
		{ "twheel-dump 1\nend\n1 never\n", "more after", 3 },
	};
	struct dump dump = {};
	size_t line;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *text = cases[i].text;

		REQUIRE_REFUSED(read_text(text, strlen(text), &dump, &line), cases[i].cause, text);
		ASSERT_EQ(cases[i].line, line);
	}
	REQUIRE_REFUSED(read_text("t\0w\0\n\0", 6, &dump, &line), "UTF-16", "tw");
	free(dump.timers.entries);
}

TEST_HARNESS_MAIN
