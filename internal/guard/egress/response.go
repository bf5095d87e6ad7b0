package egress

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// MaxBody is the most that a response body may hold after decompression. An event stream that the
// request asked for in Accept has no end, so whoever reads it must limit the size of each event instead.
const MaxBody = 64 << 20

// ErrTooLarge is what reading a body returns past MaxBody.
var ErrTooLarge = errors.New("the response is larger than 64 MiB: ask for less at a time")

// RedirectError says that the server answered with a redirect, which is never followed. The fields
// hold the full URLs, but the message leaves out the parts that may hold a credential.
type RedirectError struct {
	From, To *url.URL
	Status   int
}

func (e *RedirectError) Error() string {
	target := url.URL{Scheme: e.To.Scheme, Host: e.To.Host, Path: e.To.Path, RawPath: e.To.RawPath}
	return fmt.Sprintf("the server redirects to %s (HTTP %d), and redirects are not followed: use that URL if you trust it", &target, e.Status)
}

func refuseRedirect(resp *http.Response) error {
	if resp.StatusCode/100 != 3 || resp.StatusCode == http.StatusNotModified {
		return nil
	}
	if target, err := resp.Location(); err == nil {
		return &RedirectError{From: resp.Request.URL, To: target, Status: resp.StatusCode}
	}
	// Without a valid Location it is a plain response. http.Client would put a malformed one in its error, with any credential.
	resp.Header.Del("Location")
	return nil
}

func capBody(resp *http.Response) {
	const eventStream = "text/event-stream"
	asked := strings.Contains(strings.ToLower(strings.Join(resp.Request.Header.Values("Accept"), ",")), eventStream)
	given := strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), eventStream)
	if !asked || !given {
		resp.Body = cappedBody{http.MaxBytesReader(nil, resp.Body, MaxBody)}
	}
}

// cappedBody replaces the error of http.MaxBytesReader, which speaks of a request.
type cappedBody struct{ io.ReadCloser }

func (b cappedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if errors.As(err, new(*http.MaxBytesError)) {
		err = ErrTooLarge
	}
	return n, err
}
