// SPDX-License-Identifier: GPL-2.0
/* The tool's parsers. */

#include "dumpfile.h"
#include "text.h"
#include "util.h"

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
		{ "106751d 1d", "too long" },
	};
	int64_t ns;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ASSERT_NE(NULL, strstr(parse_duration(cases[i][0], &ns) ?: "", cases[i][1]))
			TH_LOG("%s", cases[i][0]);
	}
}

TEST(what_is_printed_parses_back)
{
	struct random random = random_seeded(1);
	int64_t back;

	for (int i = 0; i < 50000; i++) {
		int64_t ns = random_magnitude(&random, 63), wall = i ? i % 2 ? ns : -ns : INT64_MIN;

		REQUIRE(!parse_duration(format_duration(ns).s, &back) && back == ns);
		REQUIRE(!parse_wall_time(format_wall_time(wall).s, &back) && back == wall);
	}
	ASSERT_STREQ("1m30.5s", format_duration(90500 * MS).s);
}

TEST(keys_times_slots_and_modes)
{
	uint16_t slots[8];
	unsigned int mode;
	uint64_t key;
	int64_t ns;

	ASSERT_TRUE(!parse_number(" 0XfF\r", &key) && key == 255);
	ASSERT_TRUE(!parse_number("010", &key) && key == 10);
	ASSERT_TRUE(!parse_number("18446744073709551615", &key) && key == UINT64_MAX);
	ASSERT_TRUE(parse_number("18446744073709551616", &key) && parse_number("-1", &key) &&
		    parse_number("0x", &key) && parse_number("1 2", &key) &&
		    parse_number("", &key));

	ASSERT_TRUE(!parse_wall_time("1970-01-01t01:00:01.5+01:00", &ns) && ns == 1500 * MS);
	ASSERT_TRUE(parse_wall_time("2030-02-30T00:00:00Z", &ns) &&
		    parse_wall_time("2030-01-01T00:00:00", &ns) &&
		    parse_wall_time("2300-01-01T00:00:00Z", &ns));

	ASSERT_TRUE(!parse_slots("60, 60 ,24", slots));
	ASSERT_STREQ("60,60,24", format_slots(slots).s);
	ASSERT_TRUE(parse_slots("1", slots) && parse_slots("4097", slots) &&
		    parse_slots("2,", slots) && parse_slots("2,2,2,2,2,2,2,2,2", slots));
	ASSERT_TRUE(!parse_mode("0660", &mode) && mode == 0660);
	ASSERT_TRUE(parse_mode("888", &mode) && parse_mode("1777", &mode) &&
		    parse_mode("0", &mode));
}

static const char *read_text(const char *text, size_t size, struct timer_list *list, size_t *line)
{
	FILE *file = fmemopen((void *)text, size, "r");
	const char *problem;

	list->count = 0;
	problem = dumpfile_read(file, list, line);
	fclose(file);
	return problem;
}

/* Users have stored this format. The first text must parse like this for ever. */
TEST(version_1_dumps_are_read)
{
	static const char *const dumps[] = {
		"twheel-dump 1\n# twheel create jobs --tick 1ms\n7 2030-01-01T00:00:00.000000001Z\n"
		"8 1969-12-31T23:59:59.500000000Z every 1m30s\n18446744073709551615 never lease 2s\nend\n",
		"\ufeffTwheel-Dump  1\r\n\r\n 7\t2030-01-01t00:00:00.000000001z # note\r\n"
		"0x8 1969-12-31T23:59:59.5Z EVERY 1m 30s \r\n18446744073709551615 Never lease 2s\r\nEND",
	};
	static const struct twheel_entry expected[] = {
		{ .key = 7, .deadline = 1893456000 * SEC + 1 },
		{ .key = 8, .deadline = -500 * MS, .period_ns = 90 * SEC },
		{ UINT64_MAX, TWHEEL_NEVER, 2 * SEC, TWHEEL_ENTRY_LEASE, 0 },
	};
	struct timer_list list = {};
	size_t line;

	for (size_t i = 0; i < ARRAY_SIZE(dumps); i++) {
		ASSERT_EQ(NULL, read_text(dumps[i], strlen(dumps[i]), &list, &line));
		ASSERT_EQ(3, list.count);
		ASSERT_EQ(0, memcmp(expected, list.entries, sizeof(expected)));
	}
	free(list.entries);
}

TEST(bad_dumps_name_the_line)
{
	static const struct {
		const char *text, *cause;
		size_t line;
	} cases[] = {
		{ "\n", "empty", 2 }, { "hello\n", "not a dump", 1 },
		{ "twheel-dump 2\nend\n", "version", 1 },
		{ "twheel-dump 1\n1 never\n", "cut short", 3 },
		{ "twheel-dump 1\n\nx never\nend\n", "number", 3 },
		{ "twheel-dump 1\n1\nend\n", "time", 2 },
		{ "twheel-dump 1\n1 never every 0s\nend\n", "zero", 2 },
		{ "twheel-dump 1\n1 never each 1s\nend\n", "every", 2 },
		{ "twheel-dump 1\nend\n1 never\n", "after", 3 },
	};
	struct timer_list list = {};
	size_t line;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *problem = read_text(cases[i].text, strlen(cases[i].text), &list, &line);

		ASSERT_NE(NULL, strstr(problem ?: "", cases[i].cause))
			TH_LOG("%s", cases[i].text);
		ASSERT_EQ(cases[i].line, line);
	}
	ASSERT_NE(NULL, strstr(read_text("t\0w\0\n\0", 6, &list, &line), "UTF-16"));
	free(list.entries);
}

TEST_HARNESS_MAIN
