# SPDX-License-Identifier: MIT
# gnuplot -c chart.gp CSV SVG: the main costs with 100,000 timers, by the CSV's last instrument.

works = "reset cancel-add add life idle-connections requests-fast"
facilities = "twheel libev libuv timerfd"
colours = "#08519c #fdae6b #e6550d #636363"

instrument = system("tail -n 1 '".ARG1."' | cut -d , -f 1")
cost(work, facility) = real(system(sprintf( \
	"awk -F , '/^%s,%s,100000,%s,/ { cost = $5 } END { print cost ? cost : \"NaN\" }' '%s'", \
	instrument, work, facility, ARG1)))

set print $costs
do for [work in works] {
	line = work
	do for [facility in facilities] { line = line.sprintf(" %g", cost(work, facility)) }
	print line
}
unset print

set terminal svg size 900,400 font "sans,13" background "white"
set output ARG2
set title "Cost of one operation among 100,000 timers (".instrument."; lower is better)"
set ylabel instrument eq "counted" ? "instructions" : "ns"
set logscale y
set yrange [10:10000]
set grid ytics
set xtics scale 0
set key below horizontal
set style data histograms
set style fill solid noborder
plot for [i = 1:words(facilities)] $costs using i + 1:xtic(1) \
	title word(facilities, i) linecolor rgb word(colours, i)
