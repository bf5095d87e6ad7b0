//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// table has a row for each figure, and a column for each gateway.
type table struct {
	rows, columns []string
	samples       map[[2]string][]float64
}

func (t *table) add(row, column string, sample float64) {
	if t.samples == nil {
		t.samples = map[[2]string][]float64{}
	}
	if !slices.Contains(t.rows, row) {
		t.rows = append(t.rows, row)
	}
	if !slices.Contains(t.columns, column) {
		t.columns = append(t.columns, column)
	}
	t.samples[[2]string{row, column}] = append(t.samples[[2]string{row, column}], sample)
}

func (t *table) median(row, column string) (median float64, ok bool) {
	samples := slices.Sorted(slices.Values(t.samples[[2]string{row, column}]))
	if samples == nil {
		return 0, false
	}
	return samples[len(samples)/2], true
}

// print gives each median to three digits.
func (t *table) print() {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer out.Flush()
	fmt.Fprintln(out, "\t"+strings.Join(t.columns, "\t"))
	for _, row := range t.rows {
		cells := []string{row}
		for _, column := range t.columns {
			cell := "-"
			if median, ok := t.median(row, column); ok {
				rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", median), 64)
				cell = strconv.FormatFloat(rounded, 'f', -1, 64)
			}
			cells = append(cells, cell)
		}
		fmt.Fprintln(out, strings.Join(cells, "\t"))
	}
}
