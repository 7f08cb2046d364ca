package bench

import (
	"fmt"
	"html"
	"math"
	"strings"
	"time"
)

// Chart draws the wall times of the comparisons as an SVG, on a logarithmic scale.
func Chart() string {
	const left, decade, top, row = 480, 85, 50, 40
	length := func(d time.Duration) float64 { return decade * math.Log10(max(1, d.Seconds()*1000)) }
	var body strings.Builder
	y := top
	for _, c := range comparisons {
		if c.Stock.Wall == 0 || c.Ours.Wall == 0 {
			continue
		}
		fmt.Fprintf(&body, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", left-8, y+19, html.EscapeString(strings.ReplaceAll(c.Work, "`", "")))
		for i, bar := range []struct {
			time.Duration
			colour string
		}{{c.Stock.Wall, "#999"}, {c.Ours.Wall, "#d9480f"}} {
			fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%.0f" height="13" fill="%s"/><text x="%.0f" y="%d">%s</text>`+"\n",
				left, y+15*i, length(bar.Duration), bar.colour, left+length(bar.Duration)+5, y+15*i+11, Duration(bar.Duration))
		}
		y += row
	}
	var axis strings.Builder
	for i, label := range []string{"1 ms", "10 ms", "100 ms", "1 s", "10 s"} {
		fmt.Fprintf(&axis, `<path d="M%d %d V%d" stroke="#ddd"/><text x="%[1]d" y="%[4]d" text-anchor="middle">%s</text>`+"\n", left+i*decade, top-6, y, top-10, label)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="18">Wall time, logarithmic: <tspan fill="#777">stock</tspan> and <tspan fill="#d9480f">Firesteel</tspan></text>
%s%s</svg>
`, left+5*decade+20, y+5, left, &axis, &body)
}
