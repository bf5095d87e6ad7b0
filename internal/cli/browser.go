package cli

import (
	"cmp"
	"os"
	"runtime"
	"time"

	"github.com/pkg/browser"
)

// hasBrowser reports whether a browser opened here would appear on the user's screen.
func hasBrowser() bool {
	screen := runtime.GOOS != "linux" || cmp.Or(os.Getenv("DISPLAY"), os.Getenv("WAYLAND_DISPLAY"), os.Getenv("BROWSER")) != ""
	return screen && os.Getenv("SSH_CONNECTION") == ""
}

// openBrowser ignores failures, so its caller must also print the address.
func openBrowser(address string) {
	const handOver = time.Second // some openers do not exit until the browser does
	browser.Stdout, browser.Stderr = nil, nil
	opened := make(chan struct{})
	go func() {
		defer close(opened)
		_ = browser.OpenURL(address)
	}()
	select {
	case <-opened:
	case <-time.After(handOver):
	}
}
