package llm

import (
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/toolwell/toolwell/internal/tool"
)

func TestQuantizingKeepsTheCosine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		a, b, share := make([]float64, 768), make([]float64, 768), random.Float64()*2-1
		var ab, aa, bb float64
		for i := range a {
			a[i] = random.NormFloat64()
			b[i] = 50 * (share*a[i] + random.NormFloat64()/2)
			ab, aa, bb = ab+a[i]*b[i], aa+a[i]*a[i], bb+b[i]*b[i]
		}
		if got, want := quantize(a).Cosine(quantize(b)), ab/math.Sqrt(aa*bb); math.Abs(float64(got)-want) > 0.002 {
			t.Fatalf("the cosine is %v, not %v", got, want)
		}
	}
	if got := quantize([]float64{0, 0}).Cosine(quantize([]float64{1, 0})); got != 0 {
		t.Errorf("a vector of zeros has the cosine %v", got)
	}
}

func TestEmbedChecksTheReply(t *testing.T) {
	embed := func(data string) ([]*Vector, error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"data":`+data+`}`)
		}))
		defer server.Close()
		return Endpoint{Model: Model{URL: server.URL}, Reach: tool.Private}.Embed(t.Context(), []string{"a", "b"})
	}
	for _, data := range []string{`[{"index":1,"embedding":[0,-1]},{"index":0,"embedding":[2,0]}]`, `[{"embedding":[2,0]},{"embedding":[0,-1]}]`} {
		if vectors, err := embed(data); err != nil || string(vectors[0].Bytes)+string(vectors[1].Bytes) != "\x7f\x00\x00\x81" {
			t.Errorf("%s gave %v, %v", data, vectors, err)
		}
	}
	for _, data := range []string{
		`null`, `[{"embedding":[1]}]`, `[{"embedding":[]},{"embedding":[]}]`, `[{"embedding":[1]},{"embedding":[1,2]}]`, `[{"embedding":[[1]]},{"embedding":[[1]]}]`,
		`[{"index":0,"embedding":[1]},{"index":0,"embedding":[1]}]`, `[{"index":0,"embedding":[1]},{"index":2,"embedding":[1]}]`, `[{"embedding":[1]},{"embedding":[1e999]}]`,
	} {
		if _, err := embed(data); err == nil || !strings.Contains(err.Error(), "one vector for each text") {
			t.Errorf("%s gave %v", data, err)
		}
	}
}
