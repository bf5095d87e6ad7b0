// Command search measures how well tool search ranks, beside plain BM25:
//
//	go run ./bench/search DIR...
//
// Each folder holds catalog.json, which is {"servers": [{name, description, tools}]} with tools as
// MCP lists them, and dev.jsonl, whose lines are {"query", "gold": ["server/tool"]}. A hit at k is
// any gold tool among the first k; MRR is the mean reciprocal rank of the first one.
package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/toolwell/toolwell/internal/rawjson"
	"github.com/toolwell/toolwell/internal/search"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench/search DIR...")
		os.Exit(2)
	}
	if err := run(os.Stdout, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(out io.Writer, dirs []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "set\ttools\tqueries\tranker\thit@1\thit@5\tMRR")
	for _, dir := range dirs {
		set, err := load(dir)
		if err != nil {
			return err
		}
		row := func(name string, rank ranker) {
			hit1, hit5, mrr := measure(rank, set.queries)
			fmt.Fprintf(table, "%s\t%d\t%d\t%s\t%.1f\t%.1f\t%.3f\n",
				filepath.Base(dir), set.tools(), len(set.queries), name, 100*hit1, 100*hit5, mrr)
		}
		row("bm25", plainBM25(set.Servers))
		row("toolwell", toolwell(set.Servers))
	}
	return table.Flush()
}

// ranker returns the "server/tool" names that match a query, best first.
type ranker func(query string) []string

func measure(rank ranker, queries []query) (hit1, hit5, mrr float64) {
	for _, q := range queries {
		place := 1 + slices.IndexFunc(rank(q.Text), func(name string) bool { return slices.Contains(q.Gold, name) })
		if place == 0 {
			continue
		}
		if place == 1 {
			hit1++
		}
		if place <= 5 {
			hit5++
		}
		mrr += 1 / float64(place)
	}
	n := float64(len(queries))
	return hit1 / n, hit5 / n, mrr / n
}

func toolwell(servers []server) ranker {
	var shards []*search.Shard
	for _, s := range servers {
		var docs []search.Doc
		for _, t := range s.Tools {
			docs = append(docs, search.Doc{
				Path: s.Name + "_" + t.Name, Name: t.Name, Title: t.Title, Description: t.Description,
				InputSchema: func() rawjson.Value { return t.InputSchema },
			})
		}
		shards = append(shards, search.NewShard(s.Name, s.Description, docs))
	}
	return func(query string) []string {
		hits, _ := search.Search(shards, query, nil, math.MaxInt)
		names := make([]string, len(hits))
		for i, hit := range hits {
			s := servers[hit.Shard]
			names[i] = s.Name + "/" + s.Tools[hit.Doc].Name
		}
		return names
	}
}
