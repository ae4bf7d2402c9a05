# SPDX-License-Identifier: MIT
# From <linux/twheel.h>: twheel(4).

function item()
{
	if (!introduced++)
		printf "%s.SH SYNOPSIS\n.EX\n#include <linux/twheel.h>\n.EE\n.SH DESCRIPTION\n%s",
		       heading("twheel", 4, "timer wheels behind /dev/twheel"), body(3, lines)
	else if (code == "")
		print ".SH " toupper(escape(comment[1]))
	else if (lines && read_title())
		printf ".SS %s\n%s%s%s", name, prose(summary), verbatim(code), body(2, lines)
	else
		printf "%s%s", verbatim(code), lines ? ".RS\n" body(1, lines) ".RE\n" : ""
}

END {
	end_item()
	print ".SH SEE ALSO\n.BR twheel (1),\n.BR libtwheel (3)"
}
