package bench

import (
	"fmt"
	"io"
	"time"
)

// Report writes what has been recorded as Markdown tables.
func Report(w io.Writer) {
	if len(comparisons) > 0 {
		fmt.Fprintln(w, "| Work | Wall time: stock, ours | CPU time: stock, ours | Peak memory: stock, ours |")
		fmt.Fprintln(w, "| --- | --- | --- | --- |")
	}
	for _, c := range comparisons {
		fmt.Fprintf(w, "| %s | %s | %s | %s |\n", c.Work,
			cell(c.Stock.Wall, c.Ours.Wall, c.WallTarget, Duration),
			cell(c.Stock.CPU, c.Ours.CPU, c.CPUTarget, Duration),
			cell(c.Stock.Peak, c.Ours.Peak, c.PeakTarget, Megabytes))
	}
	if len(figures) > 0 {
		fmt.Fprintln(w, "\n| Figure | Value | Target |\n| --- | --- | --- |")
	}
	for _, f := range figures {
		if f.Target != "" && !f.Met {
			f.Target += ": **missed**"
		}
		fmt.Fprintf(w, "| %s | %s | %s |\n", f.What, f.Value, f.Target)
	}
}

func cell[T ~int64](stock, ours T, target float64, format func(T) string) string {
	if stock == 0 || ours == 0 {
		return ""
	}
	factor := float64(stock) / float64(ours)
	text := fmt.Sprintf("%s, %s: **%s**", format(stock), format(ours), times(factor))
	switch {
	case target == 0:
		return text
	case factor < target:
		return fmt.Sprintf("%s (target %g×: **missed**)", text, target)
	default:
		return fmt.Sprintf("%s (target %g×)", text, target)
	}
}

func times(factor float64) string {
	if factor < 20 {
		return fmt.Sprintf("%.1f×", factor)
	}
	return fmt.Sprintf("%.0f×", factor)
}

// Duration formats a time for the report.
func Duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

// Megabytes formats a number of bytes for the report.
func Megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/(1<<20)) }
