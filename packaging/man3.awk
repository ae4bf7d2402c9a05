# SPDX-License-Identifier: MIT
# From twheel.h: a page for each call in the directory "dir", and libtwheel(3) on the output.

function call_page(    file, last, returns)
{
	for (last = 1; last < lines && comment[last + 1] !~ /^Return: /; last++)
		;
	returns = sub(/^Return: /, "", comment[last + 1]) && last < lines

	file = dir "/" name ".3"
	printf "%s.SH SYNOPSIS\n.EX\n#include <twheel.h>\n.PP\n.ta T 8n\n%s.EE\n.SH DESCRIPTION\n%s",
	       heading(name, 3, summary), code,
	       prose(toupper(substr(summary, 1, 1)) substr(summary, 2) ".") body(2, last) >file
	if (returns)
		printf ".SH RETURN VALUE\n%s", body(last + 1, lines) >file
	print ".SH SEE ALSO\n.BR libtwheel (3),\n.BR twheel (4)" >file
	close(file)
	calls = calls ".TP\n.BR " name " (3)\n" prose(summary)
}

function item()
{
	if (!introduced++)
		printf "%s.SH SYNOPSIS\n.EX\n#include <twheel.h>\ncc ... $(pkg\\-config \\-\\-cflags \\-\\-libs twheel)\n.EE\n.SH DESCRIPTION\n%s",
		       heading("libtwheel", 3, "millions of timers behind one file descriptor"), body(3, lines)
	else if (!lines || !read_title())
		printf "%s%s", lines ? ".PP\n" body(1, lines) : "", verbatim(code)
	else if (name ~ /^twheel_/)
		call_page()
	else
		printf ".SS %s\n%s%s%s", name, prose(summary), verbatim(code), body(2, lines)
}

END {
	end_item()
	printf ".SH CALLS\n%s.SH SEE ALSO\n.BR twheel (1),\n.BR twheel (4)\n", calls
}
