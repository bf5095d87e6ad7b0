package rawjson

import (
	"fmt"
	"testing"
)

func wideObject(count int) Value {
	object := Value("{")
	for i := range count {
		object = fmt.Appendf(object, `"%d":%[1]d,`, i)
	}
	return append(object[:len(object)-1], '}')
}

func TestWideObjectsKeepEveryMember(t *testing.T) {
	for _, count := range []int{manyMembers, manyMembers + 1, 3 * manyMembers} {
		wide := wideObject(count)
		outer, _ := Split(fmt.Appendf(nil, " %s ", wide), "")
		_, inner := Split(fmt.Appendf(nil, `{"a":1,"result": %s,"b":2}`, wide), "result")
		for _, object := range []Object{Members(wide), outer, inner} {
			if string(object.Value()) != string(wide) {
				t.Errorf("%d of %d members are kept", len(object), count)
			}
		}
	}
}

func BenchmarkWideObject(b *testing.B) {
	for _, count := range []int{100_000, 1_000_000} {
		wide := wideObject(count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Members(wide)
			}
		})
	}
}
