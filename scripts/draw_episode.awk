# Draws the last episode of `punctuate export --table traces`, in the default box-pushing arena.
function abs(value) { return value < 0 ? -value : value }
function covers(row, x, y, half,   c, s) {
  x -= box_x[row]; y -= box_y[row]; c = cos(box_heading[row]); s = sin(box_heading[row])
  return abs(x * c + y * s) < half && abs(y * c - x * s) < half
}
function cell(x, y) { return int((x + ARENA) / WIDTH) SUBSEP int((ARENA - y) / HEIGHT) }

BEGIN { ARENA = 1.2192; BOX = 0.3048; ROWS = 24; HEIGHT = 2 * ARENA / ROWS; WIDTH = HEIGHT / 2 }
NR == 1 { for (i = 1; i <= NF; i++) column[$i] = i; next }
$column["row"] == 1 { rows = 0; split("", path) }
$column["robot_x"] != "" {
  box_x[++rows] = $column["box_x"]; box_y[rows] = $column["box_y"]; box_heading[rows] = $column["box_heading"]
  robot = cell($column["robot_x"], $column["robot_y"])
  path[robot] = 1
}
END {
  for (i = 0; i < 2 * ROWS; i++) wall = wall "-"
  print "+" wall "+"
  for (j = 0; j < ROWS; j++) {
    line = ""
    for (i = 0; i < 2 * ROWS; i++) {
      x = (i + 0.5) * WIDTH - ARENA; y = ARENA - (j + 0.5) * HEIGHT
      mark = abs(x) > ARENA / 3 && abs(y) > ARENA / 3 ? ":" : " "
      if (covers(1, x, y, BOX)) mark = "."
      if ((i, j) in path) mark = "r"
      if (covers(rows, x, y, BOX)) mark = "#"
      line = line (i SUBSEP j == robot ? "R" : mark)
    }
    print "|" line "|"
  }
  print "+" wall "+"
}
