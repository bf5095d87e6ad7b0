package search

import (
	"fmt"
	"slices"
	"testing"
)

func TestLiteralMatchesWordsAlone(t *testing.T) {
	var texts []string
	for _, doc := range everydayDocs {
		texts = append(texts, doc.Name+" "+doc.Description)
	}
	for query, want := range map[string]int{"forecasts": 1, "will it rain": 0, "forcast": 0, "hacker": 0, "*": len(texts)} {
		if ids := Literal(slices.All(texts), query, 100); len(ids) != want {
			t.Errorf("%q matches %v, want %d", query, ids, want)
		}
	}
}

func TestLiteralRanksAnIDAsItsBestPart(t *testing.T) {
	ids, texts := []int{1, 1, 2, 3, 3}, []string{"red", "red", "blue", "red", "red fox den"}
	got := Literal(func(yield func(int, string) bool) {
		for i := 0; i < len(ids) && yield(ids[i], texts[i]); {
			i++
		}
	}, "red fox", 2)
	if !slices.Equal(got, []int{3, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestLiteralRanksByAllTextsWithoutHoldingThem(t *testing.T) {
	for count, wantReads := range map[int]int{batchDocs: 1, keptBatches*batchDocs + 3: 2} {
		// Only the whole list shows that "red" is commoner than "fox".
		texts := append(slices.Repeat([]string{"red"}, count-3), "red", "fox", "fox")
		reads := 0
		got := Literal(func(yield func(int, string) bool) {
			reads++
			slices.All(texts)(yield)
		}, "red fox", 3)
		if !slices.Equal(got, []int{count - 2, count - 1, 0}) || reads != wantReads {
			t.Errorf("of %d texts, got %v in %d reads", count, got, reads)
		}
	}
}

func BenchmarkLiteral(b *testing.B) {
	for _, count := range []int{50_000, 500_000} {
		texts := slices.Repeat([]string{"0"}, count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Literal(slices.All(texts), "0", 20)
			}
		})
	}
}
