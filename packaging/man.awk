# SPDX-License-Identifier: MIT
#
# Reads a header as a series of items, each a comment and the code that follows it, and turns
# their parts into roff. man3.awk and man4.awk each supply the item() that lays them out.

function escape(text)
{
	gsub(/\\/, "\\e", text)
	gsub(/-/, "\\-", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

# Parameters in italics and calls in bold.
function prose(text)
{
	text = escape(text)
	gsub(/@[a-z_]+/, "\\fI&\\fP", text)
	gsub(/@/, "", text)
	gsub(/[a-z_]+\(\)/, "\\fB&\\fP", text)
	return text "\n"
}

function heading(name, section, summary)
{
	return ".TH " name " " section " \"\" \"twheel " version "\"\n.ad l\n.nh\n.SH NAME\n" \
	       name " \\- " escape(summary) "\n"
}

function verbatim(text)
{
	return ".PP\n.EX\n.ta T 8n\n" text ".EE\n"
}

# Lines @from to @to of the comment: paragraphs, @parameters, and indented lists.
function body(from, to,    i, line, text)
{
	for (i = from; i <= to; i++) {
		line = comment[i]
		if (line == "") {
			if (i > from && i < to && comment[i + 1] !~ /^  /)
				text = text ".PP\n"
		} else if (match(line, /^@[a-z_]+: /)) {
			text = text ".TP\n.I " substr(line, 2, RLENGTH - 3) "\n" prose(substr(line, RLENGTH + 1))
		} else if (match(line, /^  E[A-Z]+ +/)) {
			text = text ".TP\n.B " substr(line, 3, RLENGTH - 3) "\n" prose(substr(line, RLENGTH + 1))
		} else if (sub(/^  - /, "", line)) {
			text = text ".IP \\(bu 2\n" prose(line)
		} else {
			sub(/^[ \t]+/, "", line)
			text = text prose(line)
		}
	}
	return text
}

# For "[struct] name - summary" on the comment's first line: set those two.
function read_title()
{
	name = summary = comment[1]
	sub(/(\(\))? - .*/, "", name)
	return sub(/^[a-z_ ]+(\(\))? - /, "", summary)
}

function end_item()
{
	if (lines || code != "")
		item()
	lines = 0
	code = ""
}

/SPDX|^#(if|else|endif|include)|^#define (_UAPI|TWHEEL_H$)|^extern|^}$/ { next }
/^\/\* .* \*\/$/ { end_item(); comment[++lines] = substr($0, 4, length - 6); next }
/^\/\*/ { end_item(); next }
/^ \*\// { next }
/^ \*/ { sub(/^ \* ?/, ""); comment[++lines] = $0; next }
/^$/ { end_item(); next }
{ code = code escape($0) "\n" }
