# SPDX-License-Identifier: MIT
# The benchmark's CSV as a table: each cost, and how many times cheaper it is than the peers'.

function lower(best, group, value)
{
	if (!(group in best) || value < best[group])
		best[group] = value
}

function ratio(best, group, value)
{
	return (group in best) && best[group] > 0 && value > 0 ? sprintf("%.2fx", best[group] / value) : ""
}

NR > 1 {
	group = $2 ", " $3 " (" $1 ", " $6 ")"
	if (!(group in rows))
		groups[++group_count] = group
	row = ++rows[group]
	names[group, row] = $4
	values[group, row] = $5
	if ($4 == "timerfd")
		timerfd[group] = $5 + 0
	if ($4 ~ /^(timerfd|posix|io_uring)$/)
		lower(kernel, group, $5 + 0)
	if ($4 ~ /^lib(uv|ev|event)$/)
		lower(library, group, $5 + 0)
}

END {
	for (i = 1; i <= group_count; i++) {
		group = groups[i]
		printf "\n%-58s %9s %12s %13s\n", group, "timerfd", "best kernel", "best library"
		for (row = 1; row <= rows[group]; row++) {
			value = values[group, row]
			printf "  %-26s %12s %26s %12s %13s\n", names[group, row], value,
			       ratio(timerfd, group, value + 0), ratio(kernel, group, value + 0),
			       ratio(library, group, value + 0)
		}
	}
	print ""
}
