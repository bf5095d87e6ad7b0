package shape

import (
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/rawjson"
)

func TestWhereLimits(t *testing.T) {
	spec, err := Parse(nil, strings.Repeat("a=1 ", 15)+"b!=2", 0)
	if err != nil {
		t.Fatal(err)
	}
	if data, _ := spec.Apply(rawjson.Value(`[{"a":1,"b":2},{"a":1,"b":3}]`)); string(data) != `[{"a":1,"b":3}]` {
		t.Errorf("16 comparisons keep %s", data)
	}
	if _, err := Parse(nil, strings.Repeat("w", 4096), 0); err != nil {
		t.Error(err)
	}
	for where, want := range map[string]string{strings.Repeat("a=1 ", 16) + "b!=2": "16 comparisons", strings.Repeat("w", 4097): "4 KiB"} {
		if _, err := Parse(nil, where, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want the limit of %s", err, want)
		}
	}
}
